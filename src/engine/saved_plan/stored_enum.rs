//! Enums that are stored by the names of their variants.

/// Declares the stored form of an enum without fields, and converts both ways. A variant that is
/// added to the original does not compile until it is given a stored name here.
macro_rules! stored_enum {
    ($name:ident for $original:ty { $($variant:ident),* $(,)? }) => {
        #[derive(Clone, Copy, serde::Serialize, serde::Deserialize)]
        #[serde(rename_all = "snake_case")]
        pub(super) enum $name {
            $($variant),*
        }

        impl From<$original> for $name {
            fn from(original: $original) -> Self {
                type Original = $original;
                match original {
                    $(Original::$variant => Self::$variant),*
                }
            }
        }

        impl From<$name> for $original {
            fn from(stored: $name) -> Self {
                match stored {
                    $($name::$variant => Self::$variant),*
                }
            }
        }
    };
}
pub(super) use stored_enum;
