//! PHP: the methods that the interpreter calls.

/// Returns `true` if `name` is reserved for a magic method, such as `__get`.
pub fn is_magic_method(name: &str) -> bool {
    name.starts_with("__")
}
