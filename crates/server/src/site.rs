//! The files of the page.

#[derive(Clone, Copy)]
pub(crate) struct Site(pub(crate) &'static [File]);

impl Site {
    /// Written by the build script; empty in a debug build that `cargo xtask` did not run.
    pub(crate) const EMBEDDED: Self = Self(include!(concat!(env!("OUT_DIR"), "/site.rs")));

    pub(crate) fn is_empty(self) -> bool {
        self.0.is_empty()
    }

    /// Looks up a path with no leading slash. As on a static host, a directory means its index.
    pub(crate) fn find(self, path: &str) -> Option<&'static File> {
        let is_directory = path.is_empty() || path.ends_with('/');
        let index = if is_directory { "index.html" } else { "" };
        self.0.iter().find(|file| file.path.strip_prefix(path) == Some(index))
    }
}

pub(crate) struct File {
    pub(crate) path: &'static str,
    /// A hash of the body, in quotes.
    pub(crate) etag: &'static str,
    pub(crate) body: &'static [u8],
}

impl File {
    pub(crate) fn content_type(&self) -> &'static str {
        match self.path.rsplit_once('.').map_or("", |(_, extension)| extension) {
            "html" => "text/html; charset=utf-8",
            "css" => "text/css; charset=utf-8",
            "js" | "mjs" => "text/javascript; charset=utf-8",
            "txt" | "md" | "toml" | "hex" => "text/plain; charset=utf-8",
            "json" | "map" => "application/json",
            "wasm" => "application/wasm",
            "svg" => "image/svg+xml",
            "png" => "image/png",
            "ico" => "image/x-icon",
            "woff2" => "font/woff2",
            _ => "application/octet-stream",
        }
    }
}
