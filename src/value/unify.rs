use super::Type;

/// The type to which all of `types` convert, if there is one.
pub fn unify<'a>(_types: impl IntoIterator<Item = &'a Type>) -> Option<Type> {
    todo!()
}
