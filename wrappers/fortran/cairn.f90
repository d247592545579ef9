! Cairn for Fortran. The calls are those of cairn.h, and return its codes: 0, a negative error, or a positive status.
module cairn
  use, intrinsic :: iso_c_binding
  implicit none
  private
  public :: cairn_create, cairn_destroy, cairn_message, cairn_configure, cairn_configure_file, cairn_set_a
  public :: cairn_set_coordinates, cairn_set_near_null_space, cairn_set_null_space
  public :: cairn_setup, cairn_solve, cairn_solve_from_zero, cairn_precondition
  public :: cairn_get_result, cairn_get_history, cairn_get_config, cairn_get_notes

  integer, parameter, public :: CAIRN_ERROR_ARGUMENT = -1, CAIRN_ERROR_CONFIG = -2, CAIRN_ERROR_FILE = -3, &
    CAIRN_ERROR_MEMORY = -4, CAIRN_ERROR_DEVICE = -5, CAIRN_ERROR_UNSUPPORTED = -6, CAIRN_ERROR_LIMIT = -7, &
    CAIRN_ERROR_CHECK = -8
  integer, parameter, public :: CAIRN_CONVERGED = 0, CAIRN_ROUNDING_LIMIT = 1, CAIRN_UNCHECKED = 2, &
    CAIRN_ITERATION_LIMIT = 3, CAIRN_STAGNATED = 4, CAIRN_DIVERGED = 5, CAIRN_BREAKDOWN = 6, CAIRN_INCONSISTENT = 7, &
    CAIRN_STOPPED = 8, CAIRN_NOT_SOLVED = 9
  integer(c_int), parameter :: DETECT_DIALECT = 0

  type, public :: cairn_solver
    private
    type(c_ptr) :: handle = c_null_ptr, context = c_null_ptr
    integer(c_int64_t) :: rows = 0 ! this rank's, counted in scalars
    logical :: context_failed = .false. ! which of the two holds the message
  end type

  type, bind(c), public :: cairn_result
    integer(c_int) :: status = CAIRN_NOT_SOLVED, iterations = 0
    real(c_double) :: residual = 0, relative_residual = 0, rhs_norm = 0
    type(c_ptr), private :: history = c_null_ptr
    real(c_double) :: inconsistency = 0, operator_complexity = 0, grid_complexity = 0
    real(c_double) :: setup_seconds = 0, solve_seconds = 0
    integer(c_int64_t) :: peak_bytes = 0
  end type

  type, bind(c) :: csr
    integer(c_int64_t) :: rows = 0
    type(c_ptr) :: offsets = c_null_ptr, offsets64 = c_null_ptr, columns = c_null_ptr, columns64 = c_null_ptr
    type(c_ptr) :: values = c_null_ptr, values32 = c_null_ptr
    integer(c_int) :: base = 1, block_size = 1, unknowns_per_node = 0
    type(c_ptr) :: partition = c_null_ptr
    integer(c_int64_t) :: reserved(8) = 0
  end type

  ! Collective. Copies this rank's rows. Offsets and global columns count from 1.
  interface cairn_set_a
    module procedure set_a_32, set_a_64
  end interface

  abstract interface
    subroutine release_call(object) bind(c)
      import
      type(c_ptr), value :: object
    end subroutine
    type(c_ptr) function query_call(object) bind(c)
      import
      type(c_ptr), value :: object
    end function
    integer(c_int) function configure_call(solver, text, dialect) bind(c)
      import
      type(c_ptr), value :: solver
      character(kind=c_char), intent(in) :: text(*)
      integer(c_int), value :: dialect
    end function
    integer(c_int) function table_call(solver, rows, columns, table) bind(c)
      import
      type(c_ptr), value :: solver
      integer(c_int64_t), value :: rows
      integer(c_int), value :: columns
      real(c_double), intent(in) :: table(*)
    end function
    integer(c_int) function solve_call(solver, b, x) bind(c)
      import
      type(c_ptr), value :: solver
      real(c_double), intent(in) :: b(*)
      real(c_double), intent(inout) :: x(*)
    end function
  end interface

  procedure(release_call), bind(c, name="cairn_destroy") :: c_destroy
  procedure(release_call), bind(c, name="cairn_context_release") :: c_context_release
  procedure(query_call), bind(c, name="cairn_message") :: c_message
  procedure(query_call), bind(c, name="cairn_context_message") :: c_context_message
  procedure(query_call), bind(c, name="cairn_get_result") :: c_get_result
  procedure(query_call), bind(c, name="cairn_get_config") :: c_get_config
  procedure(query_call), bind(c, name="cairn_get_notes") :: c_get_notes
  procedure(configure_call), bind(c, name="cairn_configure") :: c_configure
  procedure(configure_call), bind(c, name="cairn_configure_file") :: c_configure_file
  procedure(table_call), bind(c, name="cairn_set_coordinates") :: c_set_coordinates
  procedure(table_call), bind(c, name="cairn_set_near_null_space") :: c_set_near_null_space
  procedure(table_call), bind(c, name="cairn_set_null_space") :: c_set_null_space
  procedure(solve_call), bind(c, name="cairn_solve") :: c_solve
  procedure(solve_call), bind(c, name="cairn_solve_from_zero") :: c_solve_from_zero
  procedure(solve_call), bind(c, name="cairn_precondition") :: c_precondition

  interface
    integer(c_int) function c_context_create(context, options) bind(c, name="cairn_context_create")
      import
      type(c_ptr), intent(out) :: context
      type(c_ptr), value :: options
    end function
    integer(c_int) function c_context_create_mpi(context, comm, options) bind(c, name="cairn_context_create_fortran")
      import
      type(c_ptr), intent(out) :: context
      integer(c_int), value :: comm
      type(c_ptr), value :: options
    end function
    integer(c_int) function c_create_in(solver, context, config) bind(c, name="cairn_create_in")
      import
      type(c_ptr), intent(out) :: solver
      type(c_ptr), value :: context, config
    end function
    integer(c_int) function c_agree(context, code, message) bind(c, name="cairn_agree")
      import
      type(c_ptr), value :: context
      integer(c_int), value :: code
      character(kind=c_char), intent(in) :: message(*)
    end function
    integer(c_int) function c_set_a(solver, A) bind(c, name="cairn_set_a")
      import
      type(c_ptr), value :: solver
      type(csr), intent(in) :: A
    end function
    integer(c_int) function c_setup(solver) bind(c, name="cairn_setup")
      import
      type(c_ptr), value :: solver
    end function
    integer(c_size_t) function strlen(text) bind(c)
      import
      type(c_ptr), value :: text
    end function
  end interface

contains

  ! Collective with comm, an integer handle (comm%MPI_VAL under mpi_f08). Destroy the solver after a failure too.
  integer function cairn_create(solver, config, comm) result(code)
    type(cairn_solver), intent(out) :: solver
    character(*), intent(in), optional :: config
    integer, intent(in), optional :: comm
    if (present(comm)) then
      code = c_context_create_mpi(solver%context, int(comm, c_int), c_null_ptr)
    else
      code = c_context_create(solver%context, c_null_ptr)
    end if
    solver%context_failed = code /= 0
    if (code == 0) code = c_create_in(solver%handle, solver%context, c_null_ptr)
    if (code == 0 .and. present(config)) code = cairn_configure(solver, config)
  end function

  subroutine cairn_destroy(solver)
    type(cairn_solver), intent(inout) :: solver
    call c_destroy(solver%handle)
    call c_context_release(solver%context)
    solver = cairn_solver()
  end subroutine

  function cairn_message(solver) result(text)
    type(cairn_solver), intent(in) :: solver
    character(:), allocatable :: text
    if (solver%context_failed .and. c_associated(solver%context)) then
      call copy_text(c_context_message(solver%context), text)
    else
      call copy_text(c_message(solver%handle), text)
    end if
  end function

  integer function cairn_configure(solver, text) result(code)
    type(cairn_solver), intent(inout) :: solver
    character(*), intent(in) :: text
    code = c_configure(enter(solver), trim(text)//c_null_char, DETECT_DIALECT)
  end function

  integer function cairn_configure_file(solver, path) result(code)
    type(cairn_solver), intent(inout) :: solver
    character(*), intent(in) :: path
    code = c_configure_file(enter(solver), trim(path)//c_null_char, DETECT_DIALECT)
  end function

  integer function set_a_32(solver, offsets, columns, values, block_size, unknowns_per_node) result(code)
    type(cairn_solver), intent(inout) :: solver
    integer(c_int32_t), intent(in), contiguous, target :: offsets(:), columns(:)
    real(c_double), intent(in), contiguous, target :: values(:)
    integer, intent(in), optional :: block_size, unknowns_per_node
    type(csr) :: A
    integer(c_int64_t) :: entries
    A%rows = size(offsets, kind=c_int64_t) - 1
    entries = 0
    if (A%rows >= 0) entries = offsets(A%rows + 1) - 1
    if (A%rows >= 0) A%offsets = c_loc(offsets)
    if (size(columns, kind=c_int64_t) > 0) A%columns = c_loc(columns)
    code = set_a(solver, A, entries, size(columns, kind=c_int64_t), values, block_size, unknowns_per_node)
  end function

  integer function set_a_64(solver, offsets, columns, values, block_size, unknowns_per_node) result(code)
    type(cairn_solver), intent(inout) :: solver
    integer(c_int64_t), intent(in), contiguous, target :: offsets(:), columns(:)
    real(c_double), intent(in), contiguous, target :: values(:)
    integer, intent(in), optional :: block_size, unknowns_per_node
    type(csr) :: A
    integer(c_int64_t) :: entries
    A%rows = size(offsets, kind=c_int64_t) - 1
    entries = 0
    if (A%rows >= 0) entries = offsets(A%rows + 1) - 1
    if (A%rows >= 0) A%offsets64 = c_loc(offsets)
    if (size(columns, kind=c_int64_t) > 0) A%columns64 = c_loc(columns)
    code = set_a(solver, A, entries, size(columns, kind=c_int64_t), values, block_size, unknowns_per_node)
  end function

  integer function set_a(solver, A, entries, columns, values, block_size, unknowns_per_node) result(code)
    type(cairn_solver), intent(inout) :: solver
    type(csr), intent(inout) :: A
    integer(c_int64_t), intent(in) :: entries, columns
    real(c_double), intent(in), contiguous, target :: values(:)
    integer, intent(in), optional :: block_size, unknowns_per_node
    integer(c_int64_t) :: side
    if (present(block_size)) A%block_size = int(block_size, c_int)
    if (present(unknowns_per_node)) A%unknowns_per_node = int(unknowns_per_node, c_int)
    if (size(values, kind=c_int64_t) > 0) A%values = c_loc(values)
    side = max(A%block_size, 1_c_int)
    code = require(solver, entries <= min(columns, size(values, kind=c_int64_t)/side**2), &
                   "the matrix's offsets run past the end of its columns or values")
    if (code == 0) code = c_set_a(solver%handle, A)
    if (code == 0) solver%rows = A%rows*side
  end function

  integer function cairn_set_coordinates(solver, coordinates) result(code)
    type(cairn_solver), intent(inout) :: solver
    real(c_double), intent(in), contiguous :: coordinates(:, :) ! (dimensions, nodes)
    code = c_set_coordinates(enter(solver), size(coordinates, 2, c_int64_t), size(coordinates, 1, c_int), coordinates)
  end function

  integer function cairn_set_near_null_space(solver, vectors) result(code)
    type(cairn_solver), intent(inout) :: solver
    real(c_double), intent(in), contiguous :: vectors(:, :) ! (rows, count)
    code = c_set_near_null_space(enter(solver), size(vectors, 1, c_int64_t), size(vectors, 2, c_int), vectors)
  end function

  integer function cairn_set_null_space(solver, vectors) result(code)
    type(cairn_solver), intent(inout) :: solver
    real(c_double), intent(in), contiguous :: vectors(:, :) ! (rows, count)
    code = c_set_null_space(enter(solver), size(vectors, 1, c_int64_t), size(vectors, 2, c_int), vectors)
  end function

  integer function cairn_setup(solver) result(code)
    type(cairn_solver), intent(inout) :: solver
    code = c_setup(enter(solver))
  end function

  integer function cairn_solve(solver, b, x) result(code)
    type(cairn_solver), intent(inout) :: solver
    real(c_double), intent(in), contiguous :: b(:)
    real(c_double), intent(inout), contiguous :: x(:)
    code = require_vectors(solver, b, x)
    if (code == 0) code = c_solve(solver%handle, b, x)
  end function

  integer function cairn_solve_from_zero(solver, b, x) result(code)
    type(cairn_solver), intent(inout) :: solver
    real(c_double), intent(in), contiguous :: b(:)
    real(c_double), intent(inout), contiguous :: x(:)
    code = require_vectors(solver, b, x)
    if (code == 0) code = c_solve_from_zero(solver%handle, b, x)
  end function

  integer function cairn_precondition(solver, b, x) result(code)
    type(cairn_solver), intent(inout) :: solver
    real(c_double), intent(in), contiguous :: b(:)
    real(c_double), intent(inout), contiguous :: x(:)
    code = require_vectors(solver, b, x)
    if (code == 0) code = c_precondition(solver%handle, b, x)
  end function

  type(cairn_result) function cairn_get_result(solver) result(copy)
    type(cairn_solver), intent(in) :: solver
    type(cairn_result), pointer :: original
    copy = cairn_result()
    if (.not. c_associated(solver%handle)) return
    call c_f_pointer(c_get_result(solver%handle), original)
    copy = original
  end function

  ! The absolute residual norms of the last solve, from the first guess on.
  function cairn_get_history(solver) result(history)
    type(cairn_solver), intent(in) :: solver
    real(c_double), allocatable :: history(:)
    real(c_double), pointer :: original(:)
    type(cairn_result) :: last
    last = cairn_get_result(solver)
    if (c_associated(last%history)) then
      call c_f_pointer(last%history, original, [last%iterations + 1])
      allocate (history, source=original)
    else
      allocate (history(0))
    end if
  end function

  function cairn_get_config(solver) result(text)
    type(cairn_solver), intent(in) :: solver
    character(:), allocatable :: text
    call copy_text(c_get_config(solver%handle), text)
  end function

  function cairn_get_notes(solver) result(text)
    type(cairn_solver), intent(in) :: solver
    character(:), allocatable :: text
    call copy_text(c_get_notes(solver%handle), text)
  end function

  ! The C solver, for a call that leaves its message there.
  type(c_ptr) function enter(solver)
    type(cairn_solver), intent(inout) :: solver
    solver%context_failed = .false.
    enter = solver%handle
  end function

  ! Collective. C cannot see the arrays' sizes, so they are checked here, with one verdict for all ranks.
  integer function require(solver, holds, message) result(code)
    type(cairn_solver), intent(inout) :: solver
    logical, intent(in) :: holds
    character(*), intent(in) :: message
    code = c_agree(solver%context, int(merge(0, CAIRN_ERROR_ARGUMENT, holds), c_int), message//c_null_char)
    solver%context_failed = code /= 0
  end function

  integer function require_vectors(solver, b, x) result(code)
    type(cairn_solver), intent(inout) :: solver
    real(c_double), intent(in) :: b(:), x(:)
    code = require(solver, min(size(b, kind=c_int64_t), size(x, kind=c_int64_t)) >= solver%rows, &
                   "b or x has fewer entries than the matrix has rows on its rank")
  end function

  subroutine copy_text(address, text)
    type(c_ptr), intent(in) :: address
    character(:), allocatable, intent(out) :: text
    character(kind=c_char), pointer :: letters(:)
    call c_f_pointer(address, letters, [strlen(address)])
    allocate (character(size(letters)) :: text)
    if (len(text) > 0) text = transfer(letters, text)
  end subroutine
end module
