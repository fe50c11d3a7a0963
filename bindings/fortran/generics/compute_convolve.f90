  subroutine @NAME@(device, out, grid, kernel, shape, origin, method, batch_axis, &
      @COMMON_KEYWORDS@)
    @TYPE@, intent(inout), target :: out@DIMS@
    @TYPE@, intent(in), target :: grid@DIMS@, kernel@KERNEL_DIMS@
    character(*), intent(in), optional :: shape, method, batch_axis
    integer, intent(in), optional :: origin(:)
@COMMON@
    call run_convolve(job, view_of(out), view_of(grid), view_of(kernel), shape, origin, method, &
                      batch_axis)
    call finish(job, 'compute_convolve', report, plan, stat, errmsg)
  end subroutine
