  subroutine @NAME@(device, out, blocks, by, over, batch_axis, &
      @COMMON_KEYWORDS@)
    @TYPE@, intent(inout), target :: out@DIMS@
    @TYPE@, intent(in), target :: blocks@DIMS@, by@BY_DIMS@
    @TYPE@, intent(in), target@OVER_OPTIONAL@ :: over@OVER_DIMS@
    character(*), intent(in), optional :: batch_axis
    type(c_array), allocatable :: divisors  ! An absent argument until it is allocated.
@COMMON@
    @IF_OVER@divisors = view_of(over)
    call run_scale(job, view_of(out), view_of(blocks), view_of(by), divisors, batch_axis)
    call finish(job, 'compute_scale', report, plan, stat, errmsg)
  end subroutine
