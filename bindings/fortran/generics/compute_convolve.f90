  subroutine @NAME@(device, out, grid, kernel, shape, origin, method, batch_axis, &
      @COMMON_KEYWORDS@)
    @TYPE@, intent(inout), target :: out@DIMS@
    @TYPE@, intent(in), target :: grid@DIMS@, kernel@KERNEL_DIMS@
    character(*), intent(in), optional :: shape, method, batch_axis
    integer, intent(in), optional :: origin(:)
@COMMON@
    call add_word(job, 'shape', shape)
    call add_word(job, 'method', method)
    if (present(origin)) call add_origin(job, origin, view_of(kernel))
    call add_convolved(job, view_of(out), view_of(grid), view_of(kernel), batch_axis)
    call finish(job, 'convolve', report, plan, stat, errmsg)
  end subroutine
