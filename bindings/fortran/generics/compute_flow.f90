  subroutine @NAME@(device, out, grid, codes, cell_size, holes, outlets, nodata, &
      accumulation, basins, @COMMON_KEYWORDS@)
    integer(c_int8_t), intent(inout), target :: out(:, :)
    @TYPE@, intent(in), target :: grid(:, :)
    character(*), intent(in), optional :: codes, holes
    real(c_double), intent(in), optional :: cell_size(2)
    logical, intent(in), optional :: outlets(:, :)
    class(*), intent(in), optional :: nodata
    integer(c_int32_t), intent(inout), optional, target :: accumulation(:, :), basins(:, :)
    type(c_array) :: unsigned
@COMMON@
    call add_operand(job, 'grid', view_of(grid))
    unsigned = view_of(out)
    unsigned%dtype = compute_uint8
    call add_operand(job, 'out', unsigned)
    call add_word(job, 'codes', codes)
    if (present(cell_size)) then
      call add_array(job, 'cell_size', view_of(cell_size), transfer(cell_size, [0_c_int8_t]))
    end if
    call add_word(job, 'holes', holes)
    if (present(outlets)) call add_mask(job, 'outlets', shape(outlets), outlets)
    call add_number(job, 'nodata', nodata)
    if (present(accumulation)) then
      unsigned = view_of(accumulation)
      unsigned%dtype = compute_uint32
      call add_array(job, 'accumulation', unsigned)
    end if
    if (present(basins)) then
      unsigned = view_of(basins)
      unsigned%dtype = compute_uint32
      call add_array(job, 'basins', unsigned)
    end if
    call finish(job, 'flow', report, plan, stat, errmsg)
  end subroutine
