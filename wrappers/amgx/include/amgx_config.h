/* The modes of the AmgX interface: where an object lives, and the types of its vectors, matrix and indices. */
#ifndef AMGX_CONFIG_H
#define AMGX_CONFIG_H

typedef enum { AMGX_host = 0, AMGX_device = 1, AMGX_memorySpaceNum = 16 } AMGX_MemorySpace;

typedef enum {
  AMGX_double = 0,
  AMGX_float = 1,
  AMGX_int = 2,
  AMGX_doublecomplex = 3,
  AMGX_complex = 4,
  AMGX_usint = 5,
  AMGX_uint = 6,
  AMGX_uint64 = 7,
  AMGX_int64 = 8,
  AMGX_bool = 9,
  AMGX_scalarPrecisionNum = 16
} AMGX_ScalarPrecision;

typedef enum {
  AMGX_vecDouble = AMGX_double,
  AMGX_vecFloat = AMGX_float,
  AMGX_vecInt = AMGX_int,
  AMGX_vecDoubleComplex = AMGX_doublecomplex,
  AMGX_vecComplex = AMGX_complex,
  AMGX_vecUSInt = AMGX_usint,
  AMGX_vecUInt = AMGX_uint,
  AMGX_vecUInt64 = AMGX_uint64,
  AMGX_vecInt64 = AMGX_int64,
  AMGX_vecBool = AMGX_bool,
  AMGX_vecPrecisionNum = AMGX_scalarPrecisionNum,
  AMGX_VecPrecisionInst
} AMGX_VecPrecision;

typedef enum {
  AMGX_matDouble = AMGX_double,
  AMGX_matFloat = AMGX_float,
  AMGX_matInt = AMGX_int,
  AMGX_matDoubleComplex = AMGX_doublecomplex,
  AMGX_matComplex = AMGX_complex,
  AMGX_matPrecisionNum = AMGX_scalarPrecisionNum,
  AMGX_MatPrecisionInst
} AMGX_MatPrecision;

typedef enum {
  AMGX_indInt = AMGX_int,
  AMGX_indInt64 = AMGX_int64,
  AMGX_indPrecisionNum = AMGX_scalarPrecisionNum,
  AMGX_IndPrecisionInst
} AMGX_IndPrecision;

/* Each of the four is one hexadecimal digit of a mode. */
typedef enum {
  AMGX_MemorySpaceBase = 0x1,
  AMGX_VecPrecisionBase = 0x10,
  AMGX_MatPrecisionBase = 0x100,
  AMGX_IndPrecisionBase = 0x1000,
  AMGX_MemorySpaceSize = 16,
  AMGX_VecPrecisionSize = 16,
  AMGX_MatPrecisionSize = 16,
  AMGX_IndPrecisionSize = 16
} AMGX_ModeNums;

#define AMGX_ASSEMBLE_MODE(space, vec, mat, ind) ((space) + 0x10 * (vec) + 0x100 * (mat) + 0x1000 * (ind))
/* `type` is the name of a digit's enum, such as AMGX_VecPrecision. */
#define AMGX_GET_MODE_VAL(type, mode) ((type)((int)(mode) / type##Base % type##Size))
#define AMGX_SET_MODE_VAL(type, mode, value) \
  ((AMGX_Mode)((int)(mode) + ((int)(value) - (int)AMGX_GET_MODE_VAL(type, mode)) * type##Base))

typedef enum {
  AMGX_unset = -1,
  AMGX_modeNum = 10,
  AMGX_ModeInst = 11,
  AMGX_mode_hDDI = 0x2000,
  AMGX_mode_dDDI,
  AMGX_mode_hDFI = 0x2100,
  AMGX_mode_dDFI,
  AMGX_mode_hFFI = 0x2110,
  AMGX_mode_dFFI,
  AMGX_mode_hZZI = 0x2330,
  AMGX_mode_dZZI,
  AMGX_mode_hZCI = 0x2430,
  AMGX_mode_dZCI,
  AMGX_mode_hCCI = 0x2440,
  AMGX_mode_dCCI,
  AMGX_mode_hIDI = 0x2020,
  AMGX_mode_dIDI,
  AMGX_mode_hIFI = 0x2120,
  AMGX_mode_dIFI,
  AMGX_modeRange = 0x10000
} AMGX_Mode;

#define AMGX_FORALL_BUILDS_HOST(each) each(AMGX_mode_hDDI) each(AMGX_mode_hDFI) each(AMGX_mode_hFFI)
#define AMGX_FORALL_BUILDS_DEVICE(each) each(AMGX_mode_dDDI) each(AMGX_mode_dDFI) each(AMGX_mode_dFFI)
#define AMGX_FORALL_BUILDS(each) AMGX_FORALL_BUILDS_HOST(each) AMGX_FORALL_BUILDS_DEVICE(each)

#define AMGX_FORCOMPLEX_BUILDS_HOST(each) each(AMGX_mode_hZZI) each(AMGX_mode_hZCI) each(AMGX_mode_hCCI)
#define AMGX_FORCOMPLEX_BUILDS_DEVICE(each) each(AMGX_mode_dZZI) each(AMGX_mode_dZCI) each(AMGX_mode_dCCI)
#define AMGX_FORCOMPLEX_BUILDS(each) AMGX_FORCOMPLEX_BUILDS_HOST(each) AMGX_FORCOMPLEX_BUILDS_DEVICE(each)

#define AMGX_FORINTVEC_BUILDS_HOST(each) each(AMGX_mode_hIDI) each(AMGX_mode_hIFI)
#define AMGX_FORINTVEC_BUILDS_DEVICE(each) each(AMGX_mode_dIDI) each(AMGX_mode_dIFI)
#define AMGX_FORINTVEC_BUILDS(each) AMGX_FORINTVEC_BUILDS_HOST(each) AMGX_FORINTVEC_BUILDS_DEVICE(each)

#endif
