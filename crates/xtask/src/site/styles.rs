//! Joins stylesheets, since one that a shadow root adopts cannot import others.

use std::path::Path;

use anyhow::{Context, Result};

use super::Files;

/// Puts each `@import "FILE";` in its place, and drops that file from the site.
pub(super) fn inline_imports(files: &mut Files) -> Result<()> {
    let sheets: Vec<_> =
        files.keys().filter(|it| it.extension() == Some("css".as_ref())).cloned().collect();
    for sheet in sheets {
        let Some(text) = files.get(&sheet).cloned() else { continue };
        let mut joined = Vec::new();
        for line in String::from_utf8(text)?.split_inclusive('\n') {
            let import =
                line.trim_end().strip_prefix("@import \"").and_then(|it| it.strip_suffix("\";"));
            joined.extend(match import {
                None => line.as_bytes().to_vec(),
                Some(name) => (files.remove(&sheet.parent().unwrap_or(Path::new("")).join(name)))
                    .with_context(|| {
                    format!("{} imports {name}, which is missing", sheet.display())
                })?,
            });
        }
        files.insert(sheet, joined);
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_import_is_put_in_its_place_and_a_missing_one_is_refused() {
        let files = |all: &[(&str, &str)]| {
            Files::from_iter(all.iter().map(|it| (it.0.into(), it.1.into())))
        };
        let importing = ("css/all.css", "a {}\n@import \"part/b.css\";\nc {}\n");
        let mut site = files(&[importing, ("css/part/b.css", "b {}\n")]);
        inline_imports(&mut site).unwrap();
        assert_eq!(site, files(&[("css/all.css", "a {}\nb {}\nc {}\n")]));
        assert!(inline_imports(&mut files(&[importing])).is_err());
    }
}
