  subroutine @NAME@(device, out, grid, size, neighbours, footprint, max, edge, &
      value, nodata, @COMMON_KEYWORDS@, &
      disk, origin)
    @TYPE@, intent(inout), target :: out@DIMS@
    @TYPE@, intent(in), target :: grid@DIMS@
    integer, intent(in)@SIZE_DECLARATION@
    integer, intent(in), optional :: neighbours, origin(:)
    logical, intent(in), optional :: footprint@DIMS@, max
    character(*), intent(in), optional :: edge
    class(*), intent(in), optional :: value, nodata, disk
@COMMON@
    call require_all_axes(job, @RANK@, @SIDES@, neighbours)
    call add_operand(job, 'grid', view_of(grid))
    call add_operand(job, 'out', view_of(out))
    call add_integers(job, 'size', @SIDES@)
    if (present(neighbours)) call add_number(job, 'neighbours', neighbours)
    if (present(footprint)) call add_mask(job, 'footprint', shape(footprint), footprint)
    call add_flag(job, 'max', max)
    call add_number(job, 'disk', disk)
    call add_origin(job, origin)
    call add_word(job, 'edge', edge)
    call add_number(job, 'value', value)
    call add_number(job, 'nodata', nodata)
    call finish(job, 'stencil', report, plan, stat, errmsg)
  end subroutine
