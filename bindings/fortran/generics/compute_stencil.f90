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
    call run_stencil(job, view_of(out), view_of(grid), @SIDES@, neighbours, footprint, max, edge, &
                     value, nodata)
    call finish(job, 'compute_stencil', report, plan, stat, errmsg)
  end subroutine
