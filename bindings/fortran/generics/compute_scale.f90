  subroutine @NAME@(device, out, blocks, by, over, batch_axis, &
      @COMMON_KEYWORDS@)
    @TYPE@, intent(inout), target :: out@DIMS@
    @TYPE@, intent(in), target :: blocks@BLOCK_DIMS@
    @FACTOR_TYPE@, intent(in), target :: by@BY_DIMS@
    @FACTOR_TYPE@, intent(in), target@OVER_OPTIONAL@ :: over@OVER_DIMS@
    character(*), intent(in), optional :: batch_axis
@COMMON@
    call add_operand(job, 'blocks', view_of(blocks))
    call add_operand(job, 'by', view_of(by))
    @IF_OVER@call add_operand(job, 'over', view_of(over))
    call add_operand(job, 'out', view_of(out))
    call add_word(job, 'batch_axis', batch_axis)
    call add_flag(job, 'one_block', size(shape(blocks)) < @RANK@)
    call finish(job, 'scale', report, plan, stat, errmsg)
  end subroutine
