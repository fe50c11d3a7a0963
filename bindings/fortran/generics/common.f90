    type(compute_device), intent(in) :: device
    character(*), intent(in), optional :: mode, profile
    logical, intent(in), optional :: verify, check_values
    integer(c_int64_t), intent(in), optional :: memory_limit
    type(compute_report), intent(out), optional :: report
    type(compute_plan), intent(inout), optional :: plan
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(request), target :: job
    call begin(job, device, mode, verify, profile, memory_limit, check_values, present(plan))
