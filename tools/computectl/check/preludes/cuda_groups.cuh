// Cooperative groups, for a kernel that is built for the CPU.
// clang-format off
namespace cooperative_groups {

// Some lanes of a warp, or with none the whole block.
struct thread_group {
  unsigned lanes = 0;

  CK_INLINE void sync() const { lanes != 0 ? __syncwarp(lanes) : __syncthreads(); }
  CK_INLINE unsigned size() const { return lanes != 0 ? __popc(lanes) : blockDim.x * blockDim.y * blockDim.z; }
  CK_INLINE unsigned num_threads() const { return size(); }
  CK_INLINE unsigned thread_rank() const {
    return lanes != 0 ? __popc(lanes & ((1U << computectl::lane()) - 1)) : computectl::rank();
  }
};

struct thread_block : thread_group {
  static dim3 group_index() { return blockIdx; }
  static dim3 thread_index() { return threadIdx; }
  static dim3 group_dim() { return blockDim; }
  static dim3 dim_threads() { return blockDim; }
};

struct coalesced_group : thread_group {
  unsigned siblings = 1, place = 0;

  unsigned meta_group_size() const { return siblings; }
  unsigned meta_group_rank() const { return place; }
  template <class T>
  CK_INLINE T shfl(T value, unsigned rank) const {
    unsigned left = lanes;
    for (rank %= size(); rank > 0; --rank) left &= left - 1;
    return computectl::shuffle(lanes, value, __ffs(left) - 1);
  }
  template <class T> CK_INLINE T from(T value, unsigned rank) const { return shfl(value, rank < size() ? rank : thread_rank()); }
  template <class T> CK_INLINE T shfl_down(T value, unsigned by) const { return from(value, thread_rank() + by); }
  template <class T> CK_INLINE T shfl_up(T value, unsigned by) const { return from(value, thread_rank() - by); }
  template <class T> CK_INLINE T shfl_xor(T value, unsigned by) const { return from(value, thread_rank() ^ by); }
  CK_INLINE int any(int vote) const { return __any_sync(lanes, vote); }
  CK_INLINE int all(int vote) const { return __all_sync(lanes, vote); }
  CK_INLINE unsigned ballot(int vote) const {
    const unsigned votes = __ballot_sync(lanes, vote);
    unsigned packed = 0;
    for (unsigned left = lanes, rank = 0; left != 0; left &= left - 1, ++rank) packed |= unsigned((votes & left & -left) != 0) << rank;
    return packed;
  }
};

template <unsigned count, class Parent = void>
struct thread_block_tile : coalesced_group {
  static_assert(count <= 32, "check cannot run tiles that are larger than a warp");
  static constexpr unsigned size() { return count; }
  static constexpr unsigned num_threads() { return count; }
};

struct grid_group {
  static unsigned long long num_blocks() { return 1ULL * gridDim.x * gridDim.y * gridDim.z; }
  static unsigned long long block_rank() { return (1ULL * blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x; }
  static unsigned long long size() { return num_blocks() * thread_group().size(); }
  static unsigned long long num_threads() { return size(); }
  static unsigned long long thread_rank() { return block_rank() * thread_group().size() + computectl::rank(); }
  template <bool runs = false>
  void sync() const { static_assert(runs, "check cannot run a barrier across the grid"); }
};

inline thread_block this_thread_block() { return {}; }
inline grid_group this_grid() { return {}; }
CK_INLINE coalesced_group coalesced_threads() { return {{__activemask()}}; }
template <class Group> CK_INLINE void sync(const Group& group) { group.sync(); }

inline coalesced_group tiled_partition(const thread_group& parent, unsigned count) {
  return {{~0U >> (32 - count) << (computectl::lane() & -count)}, (parent.size() + count - 1) / count, parent.thread_rank() / count};
}
template <unsigned count>
thread_block_tile<count> tiled_partition(const thread_group& parent) { return {tiled_partition(parent, count)}; }

CK_INLINE coalesced_group labeled_partition(const coalesced_group& parent, unsigned label) { return {{__match_any_sync(parent.lanes, label)}}; }
CK_INLINE coalesced_group binary_partition(const coalesced_group& parent, bool side) { return labeled_partition(parent, side); }

#define CK_JOIN(name, value) template <class T> struct name { T operator()(T a, T b) const { return value; } };
CK_JOIN(plus, a + b) CK_JOIN(less, b < a ? b : a) CK_JOIN(greater, b > a ? b : a)
CK_JOIN(bit_and, a & b) CK_JOIN(bit_or, a | b) CK_JOIN(bit_xor, a ^ b)

template <class T, class Join = plus<T>>
CK_INLINE T inclusive_scan(const coalesced_group& group, T value, Join join = {}) {
  for (unsigned by = 1; by < group.size(); by *= 2) {
    const T before = group.shfl_up(value, by);
    if (group.thread_rank() >= by) value = join(before, value);
  }
  return value;
}
template <class T, class Join = plus<T>>
CK_INLINE T exclusive_scan(const coalesced_group& group, T value, Join join = {}) {
  value = group.shfl_up(inclusive_scan(group, value, join), 1);
  return group.thread_rank() > 0 ? value : T();
}
template <class T, class Join>
CK_INLINE T reduce(const coalesced_group& group, T value, Join join) {
  return group.shfl(inclusive_scan(group, value, join), group.size() - 1);
}

}  // namespace cooperative_groups
// clang-format on
