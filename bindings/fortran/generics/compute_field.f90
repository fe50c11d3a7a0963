  subroutine @NAME@(device, out, targets, sources, weights, k, form, coordinate_axis, &
      @COMMON_KEYWORDS@, &
      tolerance, method, dipoles, gradient)
    @OUT_TYPE@, intent(inout), target :: out@OUT_DIMS@
    @POINT_TYPE@, intent(in), target :: targets@POINT_DIMS@, sources(:, :)
    @TYPE@, intent(in), target :: weights@DIMS@
    class(*), intent(in) :: k
    character(*), intent(in), optional :: form, coordinate_axis, method
    class(*), intent(in), optional :: tolerance
    @TYPE@, intent(in), optional, target :: dipoles@DIPOLE_DIMS@
    @OUT_TYPE@, intent(inout), optional, target :: gradient@GRADIENT_DIMS@
@COMMON@
    if (kind(out) == c_float_complex) job%call%precision = compute_precision_single
    call add_points(job, 'targets', view_of(targets), coordinate_axis)
    call add_points(job, 'sources', view_of(sources), coordinate_axis)
    call add_operand(job, 'weights', view_of(weights))
    if (present(dipoles)) call add_operand(job, 'dipoles', view_of(dipoles))
    if (present(gradient)) call add_array(job, 'gradient', view_of(gradient))
    call add_number(job, 'tolerance', tolerance)
    call add_word(job, 'method', method)
    call add_operand(job, 'out', view_of(out))
    call add_number(job, 'k', k)
    call add_word(job, 'form', form)
    call finish(job, 'field', report, plan, stat, errmsg)
  end subroutine
