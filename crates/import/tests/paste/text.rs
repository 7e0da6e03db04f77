use groupscope_import::text_from_bytes;

fn refusal(bytes: &[u8]) -> String {
    text_from_bytes(bytes).unwrap_err().to_string()
}

#[test]
fn utf8_and_utf16_are_read_with_and_without_a_mark() {
    let text = "00 0b\r\né𝄞";
    for saved in [text.to_owned(), format!("\u{feff}{text}")] {
        let utf16 = |order: fn(u16) -> [u8; 2]| saved.encode_utf16().flat_map(order).collect();
        for bytes in [utf16(u16::to_le_bytes), utf16(u16::to_be_bytes), saved.clone().into_bytes()]
        {
            assert_eq!(text_from_bytes(&bytes).unwrap(), text);
        }
    }
}

#[test]
fn other_bytes_are_refused_plainly() {
    assert!(refusal(b"ab\ncaf\xe9").starts_with("line 2, column 4: the text is neither"));
    assert!(refusal(b"\xff\xfea\0b").starts_with("line 1, column 2: the text is neither"));
    assert!(refusal(b"\xd4\xc3\xb2\xa1\x02\0\x04\0").contains("groupscope explain"));
    assert!(refusal(b"\n\r\r\n\x1c\0\0\0\x4d\x3c\x2b\x1a").starts_with("this is a packet capture"));
    assert!(refusal(&crate::frames()[0]).starts_with("this is binary data"));
}
