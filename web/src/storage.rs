//! The browser's storage, which may be switched off or full.

#[derive(Clone, Copy)]
pub(crate) enum Storage {
    Local,
    /// It outlives a reload, and goes with the tab.
    Session,
}

impl Storage {
    pub(crate) fn get(self, key: &str) -> Option<String> {
        self.open()?.get_item(key).ok()?
    }

    /// The page works without it, so a refusal is passed over.
    pub(crate) fn set(self, key: &str, value: &str) {
        let _ = self.open().map(|storage| storage.set_item(key, value));
    }

    fn open(self) -> Option<web_sys::Storage> {
        let window = web_sys::window()?;
        match self {
            Self::Local => window.local_storage().ok()?,
            Self::Session => window.session_storage().ok()?,
        }
    }
}
