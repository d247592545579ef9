! Each call of the module, with good and bad arguments. It never starts MPI.
program module_test
  use, intrinsic :: iso_fortran_env, only: int64, real64
  use cairn
  implicit none
  ! The matrix is [4 -1 0; -2 4 -1; 0 -2 4], which differs from its transpose.
  integer, parameter :: offsets(4) = [1, 3, 6, 8], columns(7) = [1, 2, 1, 2, 3, 2, 3]
  real(real64), parameter :: values(7) = [4, -1, -2, 4, -1, -2, 4], b(3) = [2, 3, 8], answer(3) = [1, 2, 3]
  type(cairn_solver) :: solver
  real(real64) :: x(3) = 0

  call solves_and_reports()
  call takes_blocks()
  call takes_tables()
  call refuses_bad_input()
  call refuses_bad_solvers()

contains

  subroutine check(holds, what)
    logical, intent(in) :: holds
    character(*), intent(in) :: what
    if (holds) return
    print '(4a)', "Failed: ", what, ". The message is: ", cairn_message(solver)
    error stop
  end subroutine

  subroutine succeeds(code)
    integer, intent(in) :: code
    call check(code == 0, "a call that should succeed")
    call check(cairn_message(solver) == "", "no message after success")
  end subroutine

  subroutine fails(code, expected, words)
    integer, intent(in) :: code, expected
    character(*), intent(in) :: words
    call check(code == expected, "the code for "//words)
    call check(index(cairn_message(solver), words) > 0, "a message with "//words)
  end subroutine

  logical function near(found, expected)
    real(real64), intent(in) :: found(:), expected(:)
    near = maxval(abs(found - expected)) < 1e-6_real64
  end function

  subroutine solves_and_reports()
    type(cairn_result) :: outcome
    real(real64) :: strided(6)
    call succeeds(cairn_create(solver, "solver=FGMRES, preconditioner=JACOBI, preconditioner.relaxation_factor=1    "))
    call succeeds(cairn_set_a(solver, offsets, columns, values))
    call succeeds(cairn_setup(solver))
    call check(size(cairn_get_history(solver)) == 0, "no history before a solve")
    call succeeds(cairn_solve_from_zero(solver, b, x))
    call check(near(x, answer), "the answer")
    outcome = cairn_get_result(solver)
    call check(outcome%status == CAIRN_CONVERGED .and. outcome%peak_bytes > 0, "the result")
    call check(near([outcome%rhs_norm, outcome%grid_complexity], [norm2(b), 1.0_real64]), "the result's reals")
    associate (history => cairn_get_history(solver))
      call check(size(history) == outcome%iterations + 1 .and. near(history(:1), [norm2(b)]), "the history")
    end associate
    call check(index(cairn_get_config(solver), "FGMRES") > 0, "the configuration")
    call check(cairn_get_notes(solver) == "", "no notes")

    call succeeds(cairn_solve(solver, b, x))
    outcome = cairn_get_result(solver)
    call check(outcome%iterations == 0, "x is the first guess")
    call succeeds(cairn_precondition(solver, b, x))
    call check(near(x, b/4), "one Jacobi sweep")

    call succeeds(cairn_set_a(solver, int(offsets, int64), int(columns, int64), 2*values))
    strided = 0
    call succeeds(cairn_solve(solver, b, strided(::2)))
    call check(near(strided(::2), answer/2), "new values, 64-bit indices and a section")
    call succeeds(cairn_configure(solver, "max_iters=1"))
    call fails(cairn_solve_from_zero(solver, b, x), CAIRN_ITERATION_LIMIT, "iteration_limit")
    call cairn_destroy(solver)
  end subroutine

  subroutine takes_blocks()
    real(real64), parameter :: by_rows(9) = [4, -1, 0, -2, 4, -1, 0, -2, 4]
    call succeeds(cairn_create(solver))
    call fails(cairn_set_a(solver, [1, 2], [1], by_rows(:8), block_size=3), CAIRN_ERROR_ARGUMENT, "past the end")
    call succeeds(cairn_set_a(solver, [1, 2], [1], by_rows, block_size=3))
    call fails(cairn_solve(solver, b(:1), x), CAIRN_ERROR_ARGUMENT, "fewer entries")
    call succeeds(cairn_solve_from_zero(solver, b, x))
    call check(near(x, answer), "the answer with a block")
    call fails(cairn_set_a(solver, offsets, columns, values, unknowns_per_node=65), CAIRN_ERROR_ARGUMENT, "per_node")
    call cairn_destroy(solver)
  end subroutine

  subroutine takes_tables()
    real(real64), parameter :: singular(7) = [4, -2, -2, 2, -2, -2, 4], null_vector(3, 1) = reshape([1, 2, 1], [3, 1])
    real(real64) :: wide(3, 17)
    wide = 1
    call succeeds(cairn_create(solver))
    call succeeds(cairn_set_a(solver, offsets, columns, singular))
    call succeeds(cairn_set_coordinates(solver, reshape(answer, [1, 3])))
    call fails(cairn_set_coordinates(solver, transpose(wide)), CAIRN_ERROR_LIMIT, "dimensions, not 17")
    call fails(cairn_set_near_null_space(solver, wide), CAIRN_ERROR_LIMIT, "vectors, not 17")
    call succeeds(cairn_set_near_null_space(solver, null_vector))
    call succeeds(cairn_set_null_space(solver, null_vector))
    call succeeds(cairn_solve_from_zero(solver, real([4, 0, -4], real64), x))
    call check(near(x, real([1, 0, -1], real64)), "the answer with no part in the null space")
    call cairn_destroy(solver)
  end subroutine

  subroutine refuses_bad_input()
    call succeeds(cairn_create(solver))
    call fails(cairn_solve(solver, b, x), CAIRN_ERROR_ARGUMENT, "no matrix")
    call fails(cairn_set_a(solver, offsets - 1, columns, values), CAIRN_ERROR_ARGUMENT, "base is 1")
    call fails(cairn_set_a(solver, offsets(:0), columns, values), CAIRN_ERROR_ARGUMENT, "rows is negative")
    call fails(cairn_set_a(solver, offsets, columns(:6), values), CAIRN_ERROR_ARGUMENT, "past the end")
    call fails(cairn_configure_file(solver, "no such file"), CAIRN_ERROR_FILE, "no such file")
    call succeeds(cairn_set_a(solver, offsets, columns, values))
    call fails(cairn_solve(solver, b, x(:2)), CAIRN_ERROR_ARGUMENT, "fewer entries")
    call cairn_destroy(solver)
  end subroutine

  subroutine refuses_bad_solvers()
    integer :: code
    call fails(cairn_create(solver, "tolerence=1"), CAIRN_ERROR_CONFIG, "tolerence")
    call cairn_destroy(solver)
    code = cairn_create(solver, comm=0)
    call fails(min(code, -1), code, "MPI") ! either not started or not built in
    call cairn_destroy(solver)
    call cairn_destroy(solver)
    call fails(cairn_solve(solver, b, x), CAIRN_ERROR_ARGUMENT, "no solver")
  end subroutine
end program
