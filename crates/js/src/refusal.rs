//! Bad input, on its way to being thrown.

use groupscope_import::ImportError;
use serde::Serialize;
use wasm_bindgen::JsValue;

#[derive(Serialize)]
pub struct Refusal {
    cause: String,
    /// A line and a column.
    position: Option<(u32, u32)>,
    help: Option<String>,
    input: Option<String>,
}

impl Refusal {
    fn new(cause: String, position: Option<(usize, usize)>, help: Option<String>) -> Self {
        let position = position.map(|(line, column)| (line as u32, column as u32));
        Self { cause, position, help, input: None }
    }
}

impl From<Refusal> for JsValue {
    fn from(refusal: Refusal) -> Self {
        crate::to_js(&refusal).unwrap_or_default()
    }
}

impl From<String> for Refusal {
    fn from(cause: String) -> Self {
        Self::new(cause, None, None)
    }
}

impl From<groupscope_sim::Problem> for Refusal {
    fn from(problem: groupscope_sim::Problem) -> Self {
        Self::new(problem.message, Some((problem.line, problem.column)), problem.help)
    }
}

impl From<groupscope_assign::json::ReadError> for Refusal {
    fn from(error: groupscope_assign::json::ReadError) -> Self {
        Self::new(error.cause, Some((error.line, error.column)), None)
    }
}

impl From<ImportError> for Refusal {
    fn from(ImportError { position, cause, help, .. }: ImportError) -> Self {
        Self::new(cause, position.map(|it| (it.line, it.column)), help.map(str::to_owned))
    }
}

impl From<groupscope_explain::Error> for Refusal {
    fn from(error: groupscope_explain::Error) -> Self {
        let position = error.position.map(|it| (it.line, it.column));
        Self { input: error.input, ..Self::new(error.cause, position, error.help) }
    }
}
