! Plans give the bytes of the blocking calls, and refuse buffers that are not what they planned for.
program plans
  use support
  implicit none
  type(compute_plan) :: plan
  type(compute_buffer) :: a, b, d, result
  type(compute_device) :: other
  type(compute_report) :: report
  real(real32), allocatable :: wide(:, :, :), xyz(:, :)
  real(real32) :: out(59, 47)
  real(real64) :: depth(59, 47)
  complex(real32) :: several(101, 3)
  integer :: stat
  character(300) :: why
  call start()

  call compute_run(plan, result, [a], stat, why)
  call expect_error(stat, why, 'plan is empty')
  call compute_write(a, C, stat, why)
  call expect_error(stat, why, 'buffer is not allocated')

  ! The molds' strides must not reach the plan.
  allocate (wide(8, 4, 1500), source=0.0)
  call compute_scale(cpu, wide(::2, :, :), C, EA(1500:1:-1), Le, check_values=.true., plan=plan)
  call expect('planning computes nothing', all(wide == 0))
  call compute_allocate(cpu, a, C)
  call compute_allocate(cpu, b, EA)
  call compute_allocate(cpu, d, Le)
  call compute_allocate(cpu, result, C)
  call compute_write(a, C)
  call compute_write(b, EA)
  call compute_write(d, Le)
  call compute_run(plan, result, [a, b, d])
  call compute_read(result, wide(8:1:-2, :, :))
  call expect_answer('scaled', transfer(wide(8:1:-2, :, :), bytes))

  wide = -7
  associate (section => wide(2:5, :, :))
    call compute_read(result, section)
    call compute_write(a, section)
  end associate
  call expect_answer('scaled', transfer(wide(2:5, :, :), bytes))
  call expect('the rest stays', count(wide == -7) == size(wide) - size(C))
  call compute_read(a, C)
  call expect_answer('scaled', transfer(C, bytes))

  call compute_run(plan, result, [a, b], stat, why)
  call expect_error(stat, why, 'takes 3 in inputs')
  call compute_run(plan, result, [a, a, d], stat, why)
  call expect_error(stat, why, "inputs(2) has shape (4, 4, 1500), and the plan's has (1500)")
  call compute_write(b, real(EA, real64), stat, why)
  call expect_error(stat, why, 'in type or kind')
  call compute_read(b, EA(2:), stat, why)
  call expect_error(stat, why, 'buffer has shape (1500), and array has (1499)')
  Le(5) = 0
  call compute_write(d, Le)
  call compute_run(plan, result, [a, b, d], stat, why)
  call expect_error(stat, why, 'over(5) is 0')
  call compute_open(other, 'cpu')
  call compute_allocate(other, d, Le)
  call compute_run(plan, result, [a, b, d], stat, why)
  call expect_error(stat, why, 'another device')

  call compute_allocate(cpu, a, dem)
  call compute_allocate(cpu, result, dem)
  call compute_write(a, dem)
  call compute_stencil(cpu, out, dem, plan=plan)
  call expect_grid('lowest')
  call compute_fill(cpu, out, dem, plan=plan)
  call expect_grid('filled')
  call compute_fill(cpu, out, dem, depth=depth, plan=plan, stat=stat, errmsg=why)
  call expect_error(stat, why, 'a plan gives no depth')
  call compute_convolve(cpu, out, dem, kernel, method='fft', plan=plan, report=report)
  call expect('a new plan reports its memory', report%scratch_bytes > 0)
  call expect_grid('dose')
  call compute_convolve(cpu, out, dem, -kernel, method='fft', plan=plan)
  call compute_allocate(cpu, b, kernel)
  call compute_write(b, kernel)
  call compute_replace(plan, b)
  call expect_grid('dose')

  xyz = transpose(points)
  call compute_field(cpu, several, xyz, xyz, vectors, (-1, 0.0625), form='green', &
                     coordinate_axis='first', plan=plan)
  call compute_allocate(cpu, a, xyz)
  call compute_allocate(cpu, b, vectors)
  call compute_allocate(cpu, result, several)
  call compute_release(cpu)
  call compute_write(a, xyz)
  call compute_write(b, vectors)
  call compute_run(plan, result, [a, a, b])
  call compute_wait(plan, report)
  call compute_read(result, several)
  call expect_answer('field-green', transfer(several, bytes))
  call expect('the report of a run', report%pairs_skipped == 101)

  call compute_release(plan)
  call compute_wait(plan, stat=stat, errmsg=why)
  call expect_error(stat, why, 'plan is empty')
  call compute_release(a)
  call compute_read(a, xyz, stat, why)
  call expect_error(stat, why, 'not allocated')
  call finish()

contains

  subroutine expect_grid(name)
    character(*), intent(in) :: name
    call compute_run(plan, result, [a])
    call compute_read(result, out)
    call expect_answer(name, transfer(out, bytes))
  end subroutine
end program
