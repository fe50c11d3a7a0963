  subroutine @NAME@(device, out, grid, kernel, shape, origin, method, batch_axis, &
      @COMMON_KEYWORDS@, &
      axes, correlate, edge, value, missing, nodata)
    @TYPE@, intent(inout), target :: out@DIMS@
    @TYPE@, intent(in), target :: grid@DIMS@, kernel@KERNEL_DIMS@
    character(*), intent(in), optional :: shape, method, batch_axis, edge, missing
    integer, intent(in), optional :: origin(:), axes(:)
    logical, intent(in), optional :: correlate
    class(*), intent(in), optional :: value, nodata
@COMMON@
    call add_word(job, 'shape', shape)
    call add_word(job, 'method', method)
    call add_flag(job, 'correlate', correlate)
    call add_word(job, 'edge', edge)
    call add_number(job, 'value', value)
    call add_word(job, 'missing', missing)
    call add_number(job, 'nodata', nodata)
    call add_origin(job, origin)
    call add_convolved(job, view_of(out), view_of(grid), view_of(kernel), batch_axis, axes)
    call finish(job, 'convolve', report, plan, stat, errmsg)
  end subroutine
