//! Short names for clients, made from ids that anyone may choose.

const MAX_CHARS: usize = 24;
const UUID_LEN: usize = 36;

/// What a client is called unless another has that name already.
pub(crate) fn preferred(group: &str, client_id: &str, instance_id: Option<&str>) -> String {
    // The Java consumer's default id repeats the group's name.
    let number = client_id
        .strip_prefix("consumer-")
        .and_then(|rest| rest.strip_prefix(group)?.strip_prefix('-'))
        .filter(|number| number.parse::<u32>().is_ok());
    let name = match (instance_id.filter(|id| !id.is_empty()), number) {
        (Some(instance_id), _) => printable(instance_id),
        (None, Some(number)) => printable(&format!("consumer-{number}")),
        (None, None) => printable(client_id),
    };
    if name.is_empty() { "client".to_owned() } else { name }
}

/// The client id or instance id that a coordinator made this member id from.
pub(crate) fn stem(member_id: &str) -> &str {
    let stem = member_id.len().checked_sub(UUID_LEN).and_then(|end| member_id.get(..end));
    stem.and_then(|stem| stem.strip_suffix('-')).unwrap_or(member_id)
}

/// The text on one short line, with nothing that a terminal would obey. Long ids tend to differ at
/// either end, so the middle goes.
pub(crate) fn printable(text: &str) -> String {
    // Rust's debug form escapes control, format, private-use and unassigned characters.
    let is_plain =
        |it: char| it.is_ascii_graphic() || it.is_alphanumeric() || it.escape_debug().len() == 1;
    let chars: Vec<char> =
        text.trim().chars().map(|it| if is_plain(it) { it } else { '\u{fffd}' }).collect();
    if chars.len() <= MAX_CHARS {
        return chars.into_iter().collect();
    }
    let (head, tail) = (&chars[..MAX_CHARS / 3], &chars[chars.len() - MAX_CHARS * 2 / 3 + 1..]);
    head.iter().chain(&['…']).chain(tail).collect()
}
