! Solves -u'' = 2 on (0, 1), with u = 0 at both ends. The answer is t (1 - t).
program poisson
  use, intrinsic :: iso_fortran_env, only: real64
  use cairn
  implicit none
  integer, parameter :: n = 999
  real(real64), parameter :: h = 1.0_real64/(n + 1)
  integer :: offsets(n + 1), columns(3*n), i, j, next, err
  real(real64) :: values(3*n), b(n), x(n), error
  type(cairn_solver) :: solver
  type(cairn_result) :: outcome

  next = 1
  do i = 1, n
    offsets(i) = next
    do j = max(i - 1, 1), min(i + 1, n)
      columns(next) = j
      values(next) = merge(2, -1, i == j)
      next = next + 1
    end do
  end do
  offsets(n + 1) = next
  b = 2*h**2

  err = cairn_create(solver)
  if (err == 0) err = cairn_set_a(solver, offsets, columns, values)
  if (err == 0) err = cairn_solve_from_zero(solver, b, x)
  if (err /= 0) print '(a)', cairn_message(solver)
  outcome = cairn_get_result(solver)
  call cairn_destroy(solver)
  if (err /= 0) error stop

  error = maxval(abs(x - [(i*h*(1 - i*h), i=1, n)]))
  print '(i0, a, es7.1)', outcome%iterations, " iterations, largest error ", error
  if (error > 1e-7_real64) error stop
end program
