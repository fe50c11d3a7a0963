  subroutine @NAME@(device, out, grid, size, neighbours, footprint, max, edge, &
      value, nodata, @COMMON_KEYWORDS@)
    @TYPE@, intent(inout), target :: out(:, :)
    @TYPE@, intent(in), target :: grid(:, :)
    integer, intent(in)@SIZE_DECLARATION@
    integer, intent(in), optional :: neighbours
    logical, intent(in), optional :: footprint(:, :), max
    character(*), intent(in), optional :: edge
    class(*), intent(in), optional :: value, nodata
@COMMON@
    call add_operand(job, 'grid', view_of(grid))
    call add_operand(job, 'out', view_of(out))
    call add_integers(job, 'size', @SIDES@)
    if (present(neighbours)) call add_number(job, 'neighbours', neighbours)
    call add_mask(job, 'footprint', footprint)
    if (present(max)) call add_number(job, 'max', merge(1, 0, max))
    call add_word(job, 'edge', edge)
    call add_number(job, 'value', value)
    call add_number(job, 'nodata', nodata)
    call finish(job, 'stencil', report, plan, stat, errmsg)
  end subroutine
