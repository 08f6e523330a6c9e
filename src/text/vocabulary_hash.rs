//! The layout of the embedded o200k_base hash table, shared by the build script and the token counter.
//!
//! The table uses linear probing. The low bits of a slot store the token's rank plus one, and the
//! remaining bits store the high bits of the token's hash. An empty slot is zero.

/// The number of ordinary tokens in o200k_base.
pub const TOKEN_COUNT: u32 = 199_998;
/// The number of slots: a prime that gives a load factor of two thirds.
pub const SLOT_COUNT: usize = 300_007;
/// The bits of a slot that store the rank.
pub const RANK_MASK: u64 = TOKEN_COUNT.next_power_of_two() as u64 - 1;

/// Returns the index of the first slot to probe for `token`, and the hash bits that identify
/// `token`.
pub fn locate_token(token: &[u8]) -> (usize, u64) {
    let hash = xxhash_rust::xxh3::xxh3_64(token);
    ((hash % SLOT_COUNT as u64) as usize, hash & !RANK_MASK)
}
