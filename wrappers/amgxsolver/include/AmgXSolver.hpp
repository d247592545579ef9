// The class that programs written for AmgXWrapper use, on top of Cairn.
//
// Every method but the getters is collective, and returns the same code on all ranks.
#ifndef CAIRN_AMGXSOLVER_HPP
#define CAIRN_AMGXSOLVER_HPP

#include <petscmat.h>
#include <petscvec.h>

#include <memory>
#include <string>
#include <vector>

// Clients rely on this header for these, and for the two macros.
#include "amgx_c.h"
#ifndef CHK
#define CHK CHKERRQ(ierr)
#endif
#if __has_include(<cuda_runtime.h>)
#include <cuda_runtime.h>
#ifndef CHECK
#define CHECK(call) \
  { \
    const cudaError_t cuda_status = (call); \
    PetscCheck(cuda_status == cudaSuccess, PETSC_COMM_SELF, PETSC_ERR_GPU, "%s", cudaGetErrorString(cuda_status)); \
  }
#endif
#endif

class __attribute__((visibility("default"))) AmgXSolver {
 public:
  AmgXSolver();
  // If `initialize` fails, so does every later call.
  AmgXSolver(const MPI_Comm &comm, const std::string &modeStr, const std::string &cfgFile);
  AmgXSolver(AmgXSolver &&) noexcept;
  AmgXSolver &operator=(AmgXSolver &&) noexcept;
  ~AmgXSolver();

  // The mode is dDDI, dDFI or dFFI; in each of them the arrays hold PetscScalar.
  PetscErrorCode initialize(const MPI_Comm &comm, const std::string &modeStr, const std::string &cfgFile);
  PetscErrorCode finalize();

  // These copy the matrix and set up.
  PetscErrorCode setA(const Mat &A);
  // Host or device arrays, with offsets from 0 and global columns. Ranks own consecutive rows in rank order, unless
  // partData, a host array, gives for each global row the number of its GPU's leader among the leaders.
  PetscErrorCode setA(const PetscInt nGlobalRows, const PetscInt nLocalRows, const PetscInt nLocalNz,
                      const PetscInt *rowOffsets, const PetscInt *colIndicesGlobal, const PetscScalar *values,
                      const PetscInt *partData);
  // New values for the pattern that the second form of setA was given.
  PetscErrorCode updateA(const PetscInt nLocalRows, const PetscInt nLocalNz, const PetscScalar *values);

  // p is the first guess and the answer. With PETSC_ERR_CONV_FAILED it holds the best iterate.
  PetscErrorCode solve(Vec &p, Vec &b);
  PetscErrorCode solve(PetscScalar *p, const PetscScalar *b, const int nRows);

  // Of the last solve, on every rank. Iteration 0 is the first guess.
  PetscErrorCode getIters(int &iter);
  PetscErrorCode getResidual(const int &iter, double &res);

 private:
  struct State;
  std::unique_ptr<State> state;
};

#endif
