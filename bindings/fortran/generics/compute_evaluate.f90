  subroutine @NAME@(device, out, expression, names, &
      @COMMON_KEYWORDS@)
    @TYPE@, intent(inout), target :: out@DIMS@
    character(*), intent(in) :: expression
    type(compute_name), intent(in), target :: names(:)
@COMMON@
    call add_word(job, 'expression', expression)
    call add_names(job, names)
    call add_operand(job, 'out', view_of(out))
    call finish(job, 'evaluate', report, plan, stat, errmsg)
  end subroutine
