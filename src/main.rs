//! The entry point of the `taskpack` binary, which installs mimalloc for Rust, tree-sitter and SQLite.

use std::alloc::{GlobalAlloc, Layout};
use std::ffi::{c_int, c_void};

use libmimalloc_sys::{mi_calloc, mi_free, mi_malloc, mi_realloc, mi_usable_size};
use mimalloc::MiMalloc;
use rusqlite::ffi;

#[global_allocator]
static ALLOCATOR: SizeClassAllocator = SizeClassAllocator;

/// The allocation sizes, in bytes, that are rounded up to a power of two.
const ROUNDED_SIZES: std::ops::Range<usize> = 256..64 << 10;

/// A mimalloc wrapper that uses fewer size classes.
///
/// mimalloc reserves up to 512 KiB for each size class on each thread. With huge pages, the kernel
/// zeroes all reserved memory, which takes a sixth of a short command's run time.
struct SizeClassAllocator;

/// Rounds `size` up to a power of two if `ROUNDED_SIZES` contains `size`.
fn round_to_size_class(size: usize) -> usize {
    if ROUNDED_SIZES.contains(&size) { size.next_power_of_two() } else { size }
}

/// Returns `layout` with its size rounded up to a size class.
fn round_layout_to_size_class(layout: Layout) -> Layout {
    Layout::from_size_align(round_to_size_class(layout.size()), layout.align()).unwrap_or(layout)
}

// SAFETY: every call delegates to mimalloc, and all calls for a block use the same widened layout.
unsafe impl GlobalAlloc for SizeClassAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller upholds the contract of `GlobalAlloc`.
        unsafe { MiMalloc.alloc(round_layout_to_size_class(layout)) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller upholds the contract of `GlobalAlloc`.
        unsafe { MiMalloc.alloc_zeroed(round_layout_to_size_class(layout)) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller upholds the contract of `GlobalAlloc`.
        unsafe {
            MiMalloc.realloc(block, round_layout_to_size_class(layout), round_to_size_class(size))
        }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller upholds the contract of `GlobalAlloc`.
        unsafe { MiMalloc.dealloc(block, round_layout_to_size_class(layout)) }
    }
}

/// The allocator of tree-sitter, which parses about 25% faster with mimalloc.
const TREE_SITTER_ALLOCATOR: tree_sitter::Allocator = tree_sitter::Allocator {
    malloc: mi_malloc,
    calloc: mi_calloc,
    realloc: mi_realloc,
    free: mi_free,
};

/// The allocator of SQLite. With the system allocator, each database page read causes a page fault.
const SQLITE_ALLOCATOR: ffi::sqlite3_mem_methods = {
    unsafe extern "C" fn allocate_block(size: c_int) -> *mut c_void {
        // SAFETY: `mi_malloc` accepts any size.
        unsafe { mi_malloc(size as usize) }
    }
    unsafe extern "C" fn resize_block(block: *mut c_void, size: c_int) -> *mut c_void {
        // SAFETY: SQLite passes only blocks from this allocator.
        unsafe { mi_realloc(block, size as usize) }
    }
    unsafe extern "C" fn get_block_size(block: *mut c_void) -> c_int {
        // SAFETY: SQLite passes only blocks from this allocator.
        unsafe { mi_usable_size(block) }.try_into().unwrap_or(c_int::MAX)
    }
    extern "C" fn round_up_size(size: c_int) -> c_int {
        size.saturating_add(7) & !7
    }
    extern "C" fn initialize_allocator(_: *mut c_void) -> c_int {
        ffi::SQLITE_OK
    }
    ffi::sqlite3_mem_methods {
        xMalloc: Some(allocate_block),
        xFree: Some(mi_free),
        xRealloc: Some(resize_block),
        xSize: Some(get_block_size),
        xRoundup: Some(round_up_size),
        xInit: Some(initialize_allocator),
        xShutdown: None,
        pAppData: std::ptr::null_mut(),
    }
};

fn main() -> std::process::ExitCode {
    // SAFETY: each function table belongs to one allocator, and no other thread, parser or
    // connection exists yet. SQLite copies its table.
    unsafe {
        tree_sitter::set_allocator(Some(TREE_SITTER_ALLOCATOR));
        ffi::sqlite3_config(ffi::SQLITE_CONFIG_MALLOC, &SQLITE_ALLOCATOR);
        // SQLite's memory statistics take a lock for each allocation.
        ffi::sqlite3_config(ffi::SQLITE_CONFIG_MEMSTATUS, 0);
    }
    taskpack::cli::main()
}
