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

// Where a lane stands in its slice. `run` is the columns of a block, and a constant for scalar entries.
struct Place {
  Index node[2];
  int run;
};

// Adds `count` columns of the slice. All their loads are issued before the first is used. The matrix is read once, so
// it is streamed past the caches, which are left to x.
template <Precision stored, IndexForm form, int count>
INLINE void add_columns(const Real *x, const typename ValuePair<stored>::Type *values, const Index *indices,
                        Index table, int k, Place at, const RowStart *start, Real *total) {
  typename ValuePair<stored>::Type value[count];
  int2 col[count];
  Real gathered[count][2];
  UNROLL
  for (int u = 0; u < count; u++) {
    if (form == PAGED) col[u].x = __ldcs(indices + (k + u) * 32);
    if (form == WIDE) col[u] = __ldcs((const int2 *)indices + (k + u) * 32);
    value[u] = __ldcs(values + (k + u) * at.run * 32);
  }
  UNROLL
  for (int u = 0; u < count; u++) {
    const unsigned pair = col[u].x, offset = (1 << PAGE_BITS) - 1;
    if (form == DIAGONALS) col[u].x = at.node[0] + __shfl_sync(~0U, table, k + u);
    if (form == PAGED) {
      col[u].x = __shfl_sync(~0U, table, pair >> PAGE_BITS, PAGES) | (pair & offset);
      col[u].y = __shfl_sync(~0U, table, pair >> (16 + PAGE_BITS), PAGES) | (pair >> 16 & offset);
    }
  }
  for (int e = 0;;) {
    UNROLL
    for (int u = 0; u < count; u++) {
      const Real *first = x + (col[u].x * at.run + e);
      gathered[u][0] = __ldg(first);
      gathered[u][1] =
          __ldg(form == DIAGONALS ? first + (at.node[1] - at.node[0]) * at.run : x + (col[u].y * at.run + e));
    }
    UNROLL
    for (int u = 0; u < count; u++)
      for (int which = 0; which < 2; which++)
        total[which] =
            fma(ValuePair<stored>::get(value[u], which), gathered[u][which] - start[which].centre, total[which]);
    if (++e >= at.run) break;
    UNROLL
    for (int u = 0; u < count; u++) value[u] = __ldcs(values + ((k + u) * at.run + e) * 32);
  }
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
INLINE void add_slice(const Real *x, const Packed &A, const Slice &slice, Place at, const RowStart *start,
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
    add_columns<stored, form, batch>(x, values, indices, table, k, at, start, total);
  add_last_columns<stored, form, batch - 1>(slice.width - k, x, values, indices, table, k, at, start, total);
}

template <Precision stored, bool blocks>
INLINE void multiply_slices_of(const Surround &s, const Packed &A, Items items, double *sum) {
  for (Index i = (Index)items.first; i < (Index)items.end; i += (Index)items.step) {
    const Slice slice = A.slices[i];
    const Index lane = threadIdx.x % 32, row = i * SLICE_ROWS + lane, size = blocks ? A.block.rows : 1;
    const Place at = {{row / size, (row + 32) / size}, blocks ? A.block.cols : 1};
    RowStart start[] = {start_row(s, MIN(row, A.rows - 1)), start_row(s, MIN(row + 32, A.rows - 1))};
    if (blocks) start[0].centre = start[1].centre = 0; // as they are, but the compiler can then drop them
    Real total[2] = {0, 0};
    if (slice.form == DIAGONALS)
      add_slice<stored, DIAGONALS>(s.x, A, slice, at, start, total);
    else if (slice.form == PAGED)
      add_slice<stored, PAGED>(s.x, A, slice, at, start, total);
    else
      add_slice<stored, WIDE>(s.x, A, slice, at, start, total);
    UNROLL
    for (int which = 0; which < 2; which++)
      if (!((unsigned)(slice.skipped >> 32 * which) >> lane & 1))
        finish_row(s, start[which], row + 32 * which, total[which], sum);
  }
}

#define multiply_slices(s, A, stored, blocks, items, sum) multiply_slices_of<stored, blocks>(s, A, items, sum)
