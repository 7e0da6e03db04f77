use groupscope_text::{clean, document};

#[test]
fn cleaning_keeps_every_line_and_tab() {
    let text = "\u{feff}a\u{a0}b\r\n\r\n\x1b[1;32mc\x1b(B\x1b[m\td\u{200b}\re\r\r\n\u{2003}é\n";
    assert_eq!(clean(text), "a b\n\nc\td\ne\n é\n");
    assert_eq!(clean("👩\u{200d}💻 0\u{200d}0"), "👩\u{200d}💻 00");
}

#[test]
fn prompts_and_fences_become_empty_lines() {
    for prompt in [
        "$ cat a.toml",
        "me@box:~/my app$ cat \"a.toml\"",
        "(venv) me@mac app % cat a.toml",
        "box% cat a.toml",
        "box1% cat a.toml",
        "me@box ~/app> cat a.toml",
        "[root@box ~]# cat a.toml",
        "bash-5.2# cat a.toml",
        "/ # cat a.toml",
        "➜  app git:(main) ✗ cat a.toml",
        "PS C:\\Users\\me> Get-Content .\\a.toml",
        "(base) PS /home/me> cat a.toml",
        "C:\\Users\\me>type a.toml",
        "me@box:~$",
        "```toml",
    ] {
        assert_eq!(document(&format!("{prompt}\na = 1\n{prompt}")), "\na = 1\n", "{prompt}");
    }
    assert_eq!(document("me@PC MINGW64 ~/app (main)\n$ cat a\n{}"), "\n\n{}");
    assert_eq!(document("```json\n{}```\n"), "\n{}\n");
}

#[test]
fn a_documents_own_lines_stay() {
    let text =
        "# 5% of $ > 1\n[topics] # a@b % c\nrate = 5 # 5% more\n  \"a$ b\",\n// 9% \n1, # it's “x”";
    assert_eq!(document(text), text);
    assert_eq!(document("group = “g”"), "group = \"g\"");
}

#[test]
fn a_mistyped_line_is_not_taken_for_a_prompt() {
    assert_eq!(document("a = 1\nloss: 5%\n"), "a = 1\nloss: 5%\n");
}

#[test]
fn a_multi_line_string_keeps_lines_that_look_like_prompts() {
    for quotes in ["\"\"\"", "'''"] {
        let string = format!("a = {quotes}\nit's # so:\n```\n$ kill “b”\n```\n{quotes}\n");
        assert_eq!(document(&format!("{string}$ ls")), string);
        let unopened = format!("# {quotes}\nb = \"\\\"'''\"\n");
        assert_eq!(document(&format!("{unopened}$ ls")), unopened);
    }
}
