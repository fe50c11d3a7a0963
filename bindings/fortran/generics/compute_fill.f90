  subroutine @NAME@(device, out, grid, neighbours, epsilon, holes, outlets, nodata, &
      depth, @COMMON_KEYWORDS@)
    @OUT_TYPE@, intent(inout), target :: out(:, :)
    @TYPE@, intent(in), target :: grid(:, :)
    integer, intent(in), optional :: neighbours
    class(*), intent(in), optional :: epsilon, nodata
    character(*), intent(in), optional :: holes
    logical, intent(in), optional :: outlets(:, :)
    real(c_double), intent(inout), optional, target :: depth(:, :)
@COMMON@
    call add_operand(job, 'grid', view_of(grid))
    call add_operand(job, 'out', view_of(out))
    if (present(neighbours)) call add_number(job, 'neighbours', neighbours)
    call add_number(job, 'epsilon', epsilon)
    call add_word(job, 'holes', holes)
    if (present(outlets)) call add_mask(job, 'outlets', shape(outlets), outlets)
    call add_number(job, 'nodata', nodata)
    if (present(depth)) call add_array(job, 'depth', view_of(depth))
    call finish(job, 'fill', report, plan, stat, errmsg)
  end subroutine
