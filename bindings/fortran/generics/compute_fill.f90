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
    call run_fill(job, view_of(out), view_of(grid), neighbours, epsilon, holes, outlets, nodata, &
                  depth)
    call finish(job, 'compute_fill', report, plan, stat, errmsg)
  end subroutine
