  subroutine @NAME@(device, out, targets, sources, weights, k, form, coordinate_axis, &
      @COMMON_KEYWORDS@)
    @OUT_TYPE@, intent(inout), target :: out@OUT_DIMS@
    @POINT_TYPE@, intent(in), target :: targets@POINT_DIMS@, sources(:, :)
    @TYPE@, intent(in), target :: weights@DIMS@
    class(*), intent(in) :: k
    character(*), intent(in), optional :: form, coordinate_axis
@COMMON@
    call run_field(job, view_of(out), view_of(targets), view_of(sources), view_of(weights), k, &
                   form, coordinate_axis)
    call finish(job, 'compute_field', report, plan, stat, errmsg)
  end subroutine
