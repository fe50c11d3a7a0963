! Every workload and keyword gives the command line's bytes.
program answers
  use support
  implicit none
  type(compute_report) :: report
  call start()
  call devices()
  call scaling()
  call fields()
  call grids()
  call convolutions()
  call further_shapes()
  call derivatives()
  call expressions()
  call finish()

contains

  subroutine devices()
    type(compute_device_info), allocatable :: list(:)
    call compute_devices(list)
    call expect('the CPU is listed', any(list%name == 'cpu:0' .and. list%kind == 'cpu'))
    call expect('reference is last', list(size(list))%kind == 'reference')
    call expect('an open device', cpu%info%name == 'cpu:0' .and. cpu%info%memory_bytes > 0)
  end subroutine

  subroutine scaling()
    real(real32), allocatable :: Km(:, :, :), own(:, :, :), scaled(:, :)
    real(real64), allocatable :: wide(:, :, :)
    integer :: i
    allocate (Km, own, mold=C)
    allocate (wide(4, 4, 1500), scaled(1500, 6))
    do i = 1, 1500
      own(:, :, i) = EA(i)/Le(i)*C(:, :, i)
    end do
    call compute_scale(cpu, Km, C, EA, Le)
    call expect('the compiler''s own bits', all(transfer(Km, bytes) == transfer(own, bytes)))
    call expect_answer('scaled', transfer(Km, bytes))

    Km = 0
    call compute_scale(cpu, Km, C, by=EA, over=Le, verify=.true., profile='generic', report=report)
    call expect_answer('scaled', transfer(Km, bytes))
    call expect('the report', report%device == 'cpu:0' .and. report%verified_on == 'reference' &
                .and. report%verified_count == size(C))

    call compute_scale(cpu, wide, real(C, real64), real(EA, real64), real(Le, real64))
    call expect('double precision', &
                all([(all(wide(:, :, i) == real(EA(i), real64)/Le(i)*C(:, :, i)), i=1, 1500)]))

    call compute_scale(cpu, scaled, rows, EA, over=3.0, batch_axis='first')
    call expect_answer('scaled-first', transfer(scaled, bytes))
    call compute_scale(reference, scaled, rows, 2.5)
    call expect('one factor', all(scaled == 2.5*rows))
    call compute_scale(reference, Km, C, 2.0, Le)
    call expect('one factor over many', all(Km(2, 3, :) == 2.0/Le*C(2, 3, :)))
  end subroutine

  subroutine fields()
    complex(real64), allocatable :: E(:, :)
    complex(real32), allocatable :: single(:, :)
    complex(real32) :: several(101, 3)
    allocate (E(100, 100), single(100, 100))
    call compute_field(cpu, E, screen, atoms, beta, k=3)
    call expect_answer('field', transfer(E, bytes))

    E = 0
    call compute_field(cpu, E, reshape(screen, [3, 100, 100], order=[2, 3, 1]), transpose(atoms), &
                       beta, 3.0_real64, coordinate_axis='first')
    call expect_answer('field', transfer(E, bytes))

    call compute_field(cpu, single, screen, atoms, cmplx(beta, kind=real32), 3.0)
    call expect_answer('field-single', transfer(single, bytes))

    call compute_field(cpu, several, points, points, vectors, (-1, 0.0625), form='green', &
                       report=report)
    call expect_answer('field-green', transfer(several, bytes))
    call expect('coincident pairs', report%pairs_skipped == 101)
  end subroutine

  subroutine grids()
    real(real32) :: out(59, 47), square(59, 47)
    real(real64) :: wide(59, 47)
    integer(int16) :: whole(59, 47)
    call compute_stencil(cpu, out, dem)
    call expect_answer('lowest', transfer(out, bytes))
    call compute_stencil(cpu, out, dem, size=[3, 70])
    call expect_answer('window', transfer(out, bytes))
    call compute_stencil(reference, square, dem, size=5)
    call expect('a square window', square(10, 20) == minval(dem(8:12, 18:22)))
    call compute_stencil(reference, out, dem, neighbours=4)
    call expect('a cross', all(out(2:58, 2:46) == min(dem(:57, 2:46), dem(3:, 2:46), &
                                                      dem(2:58, :45), dem(2:58, 3:))))
    call compute_stencil(reference, whole, heights, footprint=mask, max=.true., edge='constant', &
                         value=900, nodata=7)
    call expect_answer('highest', transfer(whole, bytes))

    call compute_fill(cpu, out, dem, depth=wide, report=report)
    call expect_answer('filled', transfer(out, bytes))
    call expect_answer('depth', transfer(wide, bytes))
    call expect('the cells raised', report%cells_raised == count(out > dem))
    call expect('the greatest depth', report%greatest_depth == maxval(wide))
    call compute_fill(cpu, wide, heights, neighbours=4, epsilon=0.25, outlets=outlets, nodata=7)
    call expect_answer('drained', transfer(wide, bytes))
    call compute_fill(reference, whole, heights, holes='wall', nodata=7_int16)
    call expect_answer('walled', transfer(whole, bytes))
  end subroutine

  subroutine convolutions()
    real(real32) :: dose(59, 47), full(64, 53), doses(3, 59, 47), last(59, 47, 3)
    call compute_convolve(cpu, dose, dem, kernel, method='fft')
    call expect_answer('dose', transfer(dose, bytes))
    call compute_convolve(cpu, full, dem, kernel, shape='full', method='direct')
    call expect_answer('dose-full', transfer(full, bytes))
    call compute_convolve(cpu, doses, stack, kernel, shape='circular', origin=[1, 3], &
                          method='direct', batch_axis='first')
    call expect_answer('doses', transfer(doses, bytes))
    call compute_convolve(cpu, last, reshape(stack, shape(last), order=[3, 1, 2]), kernel, &
                          shape='circular', origin=[1, 3], method='direct', batch_axis='last')
    call expect_answer('doses', transfer(reshape(last, shape(doses), order=[2, 3, 1]), bytes))
  end subroutine

  subroutine further_shapes()
    complex(real32) :: line(3), met(3), turned(1, 1, 2)
    real(real32) :: volume(3, 3, 3), eroded(3, 3, 3), rows(2, 3), sums(2, 3), one(2, 3, 2)
    line = [(1, 0), (0, 1), (2, 0)]
    call compute_convolve(cpu, met, line, [(0.0, 1.0), (1.0, 0.0), (0.0, 0.0)], correlate=.true., &
                          edge='wrap')
    call expect('a complex correlation', all(met == line - (0, 1)*cshift(line, -1)))
    rows = reshape([1, 2, 3, 4, 5, 6], [2, 3])
    call compute_convolve(cpu, sums, rows, reshape([1.0, 1.0, 1.0], [1, 3]), axes=[2])
    call expect('one axis', all(sums(:, 2) == sum(rows, 2)))
    volume = 1
    volume(1, 1, 1) = 0
    call compute_stencil(cpu, eroded, volume, disk=1)
    call expect('a ball', count(eroded == 0) == 4)
    call compute_scale(cpu, one, rows, [2.0, 3.0])
    call expect('one block', all(one(:, :, 2) == 3*rows))
    call compute_scale(cpu, turned, reshape(line(:2), [1, 1, 2]), line(2:))
    call expect('complex factors', all(turned(1, 1, :) == line(:2)*line(2:)))
  end subroutine

  subroutine derivatives()
    real(real32), parameter :: pi = 4*atan(1.0)
    real(real32) :: probe(1, 3), origin(1, 3), dipole(1, 3)
    complex(real32) :: potential(1), slope(1, 3)
    probe(1, :) = [0, 0, 2]
    dipole(1, :) = [0.0, 0.0, 4*pi]
    origin = 0
    call compute_field(cpu, potential, probe, origin, [0.0], 0, form='green', tolerance=1e-3, &
                       dipoles=dipole, gradient=slope)
    call expect('a dipole', abs(potential(1) - 0.25) < 1e-6)
    call expect('its gradient', all(abs(slope(1, :) - [0.0, 0.0, -0.25]) < 1e-6))
  end subroutine

  subroutine expressions()
    real(real32) :: out(59, 47), highest
    complex(real64) :: turned(50)
    call compute_evaluate(cpu, out, 'z**n / row', [compute_named('z', dem), compute_named('n', 2), &
                                                   compute_named('row', dem(7:7, :))])
    call expect('a broadcast row', all(out == dem*dem/spread(dem(7, :), 1, 59)))
    call compute_evaluate(cpu, highest, 'max(z)', [compute_named('z', dem(::2, :))])
    call expect('a reduction of a section', highest == maxval(dem(::2, :)))
    call compute_evaluate(cpu, turned, 'conj(b) * k', [compute_named('b', beta), compute_named('k', -3)])
    call expect('complex values', all(turned == conjg(beta)*(-3)))
  end subroutine
end program
