//! Functions that the page fetches after its first load.
//!
//! The page is split by what refers to what. In its release build a deferred function is called
//! through a pointer that a link function sets, so its code goes wherever that function is called.
//! In every other build it is an ordinary function, and linking does nothing.

/// Declares free functions, and the function that links them. Once in a module.
///
/// ```
/// groupscope_deferred::deferred! {
///     pub fn link_deferred;
///
///     fn double(number: u32) -> u32 { number * 2 }
/// }
///
/// assert_eq!(double(4), 8);
/// ```
#[macro_export]
macro_rules! deferred {
    (
        $link_visibility:vis fn $link:ident;
        $(
            $(#[$attribute:meta])*
            $visibility:vis fn $name:ident($($argument:ident: $type:ty),* $(,)?) $(-> $output:ty)? $body:block
        )+
    ) => {
        #[allow(clippy::type_complexity)]
        struct Deferred {
            $($name: fn($($type),*) $(-> $output)?,)+
        }

        impl Deferred {
            $(fn $name($($argument: $type),*) $(-> $output)? $body)+
        }

        static DEFERRED: ::std::sync::OnceLock<&Deferred> = ::std::sync::OnceLock::new();

        #[doc(hidden)]
        $link_visibility fn $link() {
            if $crate::IS_SPLIT {
                let _ = DEFERRED.set(&Deferred { $($name: Deferred::$name,)+ });
            }
        }

        $(
            $(#[$attribute])*
            $visibility fn $name($($argument: $type),*) $(-> $output)? {
                if !$crate::IS_SPLIT {
                    return Deferred::$name($($argument),*);
                }
                let linked = DEFERRED.get().expect(concat!("`", stringify!($name), "` is not loaded"));
                (linked.$name)($($argument),*)
            }
        )+
    };
}

/// Whether this build is the page, in parts.
pub const IS_SPLIT: bool = cfg!(all(feature = "split", target_family = "wasm"));
