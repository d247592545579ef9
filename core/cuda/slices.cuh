// The packed product on the GPU: a warp takes a slice, and a lane two of its rows.
#pragma once

template <Precision stored>
struct ValuePair;
template <>
struct ValuePair<HALF> {
  typedef unsigned Type;
  INLINE Real get(Type pair, int which) { return float_of(which ? pair & 0xffff0000U : pair << 16); }
};
template <>
struct ValuePair<SINGLE> {
  typedef float2 Type;
  INLINE Real get(Type pair, int which) { return which ? pair.y : pair.x; }
};
template <>
struct ValuePair<DOUBLE> {
  typedef double2 Type;
  INLINE Real get(Type pair, int which) { return (Real)(which ? pair.y : pair.x); }
};

// Adds `count` columns of the slice. All their loads are issued before the first is used. The matrix is read once, so
// it is streamed past the caches, which are left to x.
template <Precision stored, IndexForm form, int count>
INLINE void add_columns(const Real *x, const typename ValuePair<stored>::Type *values, const Index *indices,
                        Index table, int k, Index row, const RowStart *start, Real *total) {
  typename ValuePair<stored>::Type value[count];
  int2 col[count];
  Real gathered[count][2];
  UNROLL
  for (int u = 0; u < count; u++) {
    if (form == PAGED) col[u].x = __ldcs(indices + (k + u) * 32);
    if (form == WIDE) col[u] = __ldcs((const int2 *)indices + (k + u) * 32);
    value[u] = __ldcs(values + (k + u) * 32);
  }
  UNROLL
  for (int u = 0; u < count; u++) {
    const unsigned pair = col[u].x, offset = (1 << PAGE_BITS) - 1;
    if (form == DIAGONALS) col[u].x = row + __shfl_sync(~0U, table, k + u), col[u].y = col[u].x + 32;
    if (form == PAGED) {
      col[u].x = __shfl_sync(~0U, table, pair >> PAGE_BITS, PAGES) | (pair & offset);
      col[u].y = __shfl_sync(~0U, table, pair >> (16 + PAGE_BITS), PAGES) | (pair >> 16 & offset);
    }
    gathered[u][0] = __ldg(x + col[u].x),
    gathered[u][1] = form == DIAGONALS ? __ldg(x + col[u].x + 32) : __ldg(x + col[u].y);
  }
  UNROLL
  for (int u = 0; u < count; u++)
    for (int which = 0; which < 2; which++)
      total[which] =
          fma(ValuePair<stored>::get(value[u], which), gathered[u][which] - start[which].centre, total[which]);
}

// The last few columns go in one batch of just their number.
template <Precision stored, IndexForm form, int most, class... Arguments>
INLINE void add_last_columns(int count, Arguments... arguments) {
  if (count == most)
    add_columns<stored, form, most>(arguments...);
  else if constexpr (most > 1)
    add_last_columns<stored, form, most - 1>(count, arguments...);
}

template <Precision stored, IndexForm form>
INLINE void add_slice(const Real *x, const Packed &A, const Slice &slice, Index row, const RowStart *start,
                      Real *total) {
  constexpr int batch = sizeof(Real) == sizeof(float) ? 4 : 3;
  const int lane = threadIdx.x % 32;
  const Index *indices = A.indices + (Offset)slice.indices * INDEX_UNIT;
  const Index table = form == WIDE ? 0 : __ldg(indices + (form == PAGED ? lane % PAGES : lane));
  const auto *values = (const typename ValuePair<stored>::Type *)A.values + (Offset)slice.values * 32 + lane;
  indices += form == PAGED ? PAGES + lane : 2 * lane;
  int k = 0;
#pragma unroll 1
  for (; k + batch <= slice.width; k += batch)
    add_columns<stored, form, batch>(x, values, indices, table, k, row, start, total);
  add_last_columns<stored, form, batch - 1>(slice.width - k, x, values, indices, table, k, row, start, total);
}

template <Precision stored>
INLINE void multiply_slices_of(const Surround &s, const Packed &A, Items items, double *sum) {
  for (Index i = (Index)items.first; i < (Index)items.end; i += (Index)items.step) {
    const Slice slice = A.slices[i];
    const Index lane = threadIdx.x % 32, row = i * SLICE_ROWS + lane;
    const RowStart start[] = {start_row(s, MIN(row, A.rows - 1)), start_row(s, MIN(row + 32, A.rows - 1))};
    Real total[2] = {0, 0};
    if (slice.form == DIAGONALS)
      add_slice<stored, DIAGONALS>(s.x, A, slice, row, start, total);
    else if (slice.form == PAGED)
      add_slice<stored, PAGED>(s.x, A, slice, row, start, total);
    else
      add_slice<stored, WIDE>(s.x, A, slice, row, start, total);
    UNROLL
    for (int which = 0; which < 2; which++)
      if (!((unsigned)(slice.skipped >> 32 * which) >> lane & 1))
        finish_row(s, start[which], row + 32 * which, total[which], sum);
  }
}

#define multiply_slices(s, A, stored, items, sum) multiply_slices_of<stored>(s, A, items, sum)
