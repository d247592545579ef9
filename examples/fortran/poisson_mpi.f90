! Solves the 5-point Poisson equation over MPI. Each rank builds one strip of the grid, with global column indices.
program poisson_mpi
  use, intrinsic :: iso_fortran_env, only: int64, real64
  use mpi_f08
  use cairn
  implicit none
  integer(int64), parameter :: width = 100, local_rows = 40*width
  integer(int64) :: offsets(local_rows + 1), columns(5*local_rows), first, rows, row, i
  real(real64) :: values(5*local_rows), b(local_rows), x(local_rows), error
  integer :: rank, ranks, err
  type(cairn_solver) :: solver
  type(cairn_result) :: outcome

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)

  first = rank*local_rows
  rows = ranks*local_rows
  offsets(1) = 1
  b = 0
  x = 0
  do i = 1, local_rows
    row = first + i
    offsets(i + 1) = offsets(i)
    call add(row, 4)
    if (mod(row, width) /= 1) call add(row - 1, -1)
    if (mod(row, width) /= 0) call add(row + 1, -1)
    if (row > width) call add(row - width, -1)
    if (row <= rows - width) call add(row + width, -1)
  end do

  ! Every rank gets the same code from each call, so all take the same path.
  err = cairn_create(solver, "tolerance=1e-10", comm=MPI_COMM_WORLD%MPI_VAL)
  if (err == 0) err = cairn_set_a(solver, offsets, columns, values)
  if (err == 0) err = cairn_solve(solver, b, x)

  error = maxval(abs(x - [(exact(first + i), i=1, local_rows)]))
  call MPI_Allreduce(MPI_IN_PLACE, error, 1, MPI_REAL8, MPI_MAX, MPI_COMM_WORLD)
  outcome = cairn_get_result(solver)
  if (rank == 0 .and. err /= 0) print '(a)', cairn_message(solver)
  if (rank == 0 .and. err == 0) print '(i0, a, es7.1)', outcome%iterations, " iterations, largest error ", error
  call cairn_destroy(solver)
  call MPI_Finalize()
  if (err /= 0 .or. error > 1e-7_real64) error stop

contains

  pure real(real64) function exact(global_row)
    integer(int64), intent(in) :: global_row
    exact = sin(0.01_real64*real(global_row, real64))
  end function

  ! Appends an entry to local row i, and keeps b = A exact.
  subroutine add(column, weight)
    integer(int64), intent(in) :: column
    integer, intent(in) :: weight
    columns(offsets(i + 1)) = column
    values(offsets(i + 1)) = weight
    offsets(i + 1) = offsets(i + 1) + 1
    b(i) = b(i) + weight*exact(column)
  end subroutine
end program
