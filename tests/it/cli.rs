//! What all commands share: names, sources, outputs, messages and exit statuses.

use std::fs::File;
use std::io;

use crate::support::{Sandbox, finish};

const XML: &str = "<?xml version='1.0'?>\r\n<r  a='1'><b>x &amp; y</b><b/></r>\n";

fn sandbox() -> Sandbox {
    Sandbox::with(&[("data/dump.xml", XML)])
}

#[test]
fn import_writes_one_file_that_stands_alone() {
    let sandbox = sandbox();
    let import = sandbox.run(&["import", "data/dump.xml"]);
    assert_eq!((import.status, import.stdout.as_str(), import.stderr.lines().count()), (0, "", 1));
    assert!(import.stderr.contains("dump.pdom") && import.stderr.contains("5 nodes"));
    std::fs::remove_dir_all(sandbox.path("data")).unwrap();
    assert_eq!(sandbox.list("."), ["dump.pdom"]);
    assert_eq!(sandbox.output(&["export"]), XML);
}

#[test]
fn several_inputs_and_standard_input_need_a_name() {
    let sandbox = sandbox();
    sandbox.refuses(&["import", "-"], "-o");
    sandbox.refuses(&["import", "data/dump.xml", "data/dump.xml"], "-o");
    sandbox.refuses(&["import", "-", "-", "-o", "both.pdom"], "only once");
    let import = sandbox.feed(&["import", "data/dump.xml", "-", "-o", "both.pdom", "-q"], "<s/>");
    assert_eq!((import.status, import.stderr.as_str()), (0, ""));
    assert_eq!(sandbox.output(&["export"]), format!("{XML}<s/>"));
}

#[test]
fn nothing_is_replaced_without_force_or_by_a_failure() {
    let sandbox = Sandbox::with(&[("a.xml", XML), ("bad.xml", "<r><b></r>"), ("out", "old")]);
    for command in ["export", "import"] {
        sandbox.write("out", "old");
        sandbox.refuses(&[command, "a.xml", "-o", "out"], "--force");
        sandbox.refuses(&[command, "bad.xml", "-o", "out", "--force"], "bad.xml:1:");
        assert_eq!(sandbox.read("out"), "old");
        sandbox.output(&[command, "a.xml", "-o", "out", "--force"]);
        assert_eq!(sandbox.output(&["export", "out"]), XML);
        assert_eq!(sandbox.list("."), ["a.xml", "bad.xml", "out"]);
    }
}

#[test]
fn a_dtd_is_never_overwritten() {
    let files =
        [("doc.xml", "<!DOCTYPE r SYSTEM 'doc.dtd'><r/>"), ("doc.dtd", "<!ELEMENT r EMPTY>")];
    let sandbox = Sandbox::with(&files);
    for command in ["import", "export"] {
        sandbox.refuses(&[command, "doc.xml", "-o", "doc.dtd", "--force"], "never overwritten");
    }
    assert_eq!(sandbox.read("doc.dtd"), files[1].1);
}

#[test]
fn an_input_is_never_overwritten() {
    let sandbox = Sandbox::with(&[("a.xml", XML), ("a.dtd", "<!---->")]);
    std::fs::hard_link(sandbox.path("a.xml"), sandbox.path("twin")).unwrap();
    for command in ["import", "export"] {
        for output in ["a.xml", "./a.xml", "twin", "a.dtd"] {
            let args = [command, "a.xml", "--dtd", "a.dtd", "--force", "-o", output];
            sandbox.refuses(&args, "never overwritten");
        }
        let mut redirected = sandbox.command(&[command, "-", "--force", "-o", "a.xml"]);
        redirected.stdin(File::open(sandbox.path("a.xml")).unwrap());
        finish(&mut redirected).assert_refused("never overwritten");
    }
    let appended = File::options().append(true).open(sandbox.path("a.xml")).unwrap();
    finish(sandbox.command(&["export", "a.xml"]).stdout(appended)).assert_refused("never");
    assert_eq!(sandbox.read("a.xml"), XML);
}

#[test]
fn the_source_is_the_named_one_then_the_variable_then_the_only_store() {
    let sandbox = Sandbox::with(&[("a.xml", "<a/>"), ("b.xml", "<b/>"), ("._a.pdom", "")]);
    sandbox.refuses(&["export"], "pdom import");
    sandbox.output(&["import", "a.xml"]);
    assert_eq!(sandbox.output(&["export"]), "<a/>");
    sandbox.output(&["import", "b.xml"]);
    sandbox.refuses(&["export"], "a.pdom, b.pdom");
    let with_variable = |args| finish(sandbox.command(args).env("PDOM_STORE", "b.pdom")).stdout;
    assert_eq!(with_variable(&["export"]), "<b/>");
    assert_eq!(with_variable(&["export", "a.pdom"]), "<a/>");
    assert_eq!(sandbox.feed(&["export", "-"], "<c/>").stdout, "<c/>");
}

#[test]
fn input_options_are_errors_on_a_store() {
    let sandbox = sandbox();
    sandbox.output(&["import", "data/dump.xml"]);
    for option in ["--encoding=latin1", "--dtd=a.dtd", "--member=a", "--recover", "--html"] {
        sandbox.refuses(&["export", option], option.split('=').next().unwrap());
    }
    assert_eq!(sandbox.output(&["export", "--strict", "--memory", "16M", "--threads", "1"]), XML);
}

#[test]
fn a_broken_store_is_not_taken_for_xml() {
    let sandbox = Sandbox::with(&[("empty.pdom", ""), ("text.pdom", "some text of no use")]);
    for name in ["empty.pdom", "text.pdom"] {
        sandbox.refuses(&["export", name], "not a pdom store");
    }
    sandbox.refuses(&["export", "absent.pdom"], "absent.pdom");
}

#[test]
fn incompleteness_is_told_even_when_quiet_and_notes_are_not() {
    let sandbox = Sandbox::with(&[("cut.xml", "<r><b/><b"), ("two.xml", "<a/><a/>")]);
    for args in [
        &["import", "cut.xml", "--recover", "--quiet"][..],
        &["export", "cut.xml", "--recover", "--quiet"],
        &["export", "--quiet"],
    ] {
        let run = sandbox.run(args);
        assert!(run.status == 0 && run.stderr.contains("incomplete"), "{run:?}");
    }
    assert!(sandbox.run(&["export", "two.xml"]).stderr.starts_with("pdom: note: "));
    assert_eq!(sandbox.run(&["export", "two.xml", "--quiet"]).stderr, "");
}

#[test]
fn closed_pipes_end_quietly() {
    let sandbox = sandbox();
    let closed = || io::pipe().unwrap().1;
    for args in [&["export", "data/dump.xml"][..], &["completions", "bash"], &["--help"]] {
        let run = finish(sandbox.command(args).stdout(closed()));
        assert_eq!((run.status, run.stderr.as_str()), (0, ""));
    }
    assert_eq!(finish(sandbox.command(&["import", "data/dump.xml"]).stderr(closed())).status, 0);
    assert_eq!(finish(sandbox.command(&["import", "absent.xml"]).stderr(closed())).status, 2);
}

#[test]
fn messages_hold_no_control_characters() {
    let sandbox = sandbox();
    for args in [["export", "a\u{1b}[2J\u{9b}.xml"], ["export", "--a\u{1b}]0;\u{7}\u{9b}"]] {
        let run = sandbox.run(&args);
        run.assert_refused("a");
        assert!(!run.stderr.contains(|c: char| c.is_control() && c != '\n'), "{run:?}");
    }
}

#[test]
fn every_help_has_an_example() {
    let sandbox = sandbox();
    let help = sandbox.output(&["--help"]);
    let commands = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let commands: Vec<_> = commands.map_while(|line| line.split_whitespace().next()).collect();
    assert!(commands.contains(&"import"));
    for command in commands.into_iter().filter(|&command| command != "help") {
        let help = sandbox.output(&[command, "--help"]);
        assert!(help.split_once("Examples:").unwrap().1.contains(&format!("pdom {command}")));
    }
    assert_eq!(sandbox.output(&["--version"]), format!("pdom {}\n", env!("CARGO_PKG_VERSION")));
    assert!(sandbox.output(&["completions", "zsh"]).contains("--no-index"));
    sandbox.refuses(&[], "Usage:");
}

#[cfg(target_os = "linux")]
#[test]
fn a_stream_is_written_directly_and_a_failed_write_names_it() {
    let sandbox = sandbox();
    assert_eq!(sandbox.output(&["export", "data/dump.xml", "-o", "/dev/stdout"]), XML);
    sandbox.refuses(&["export", "data/dump.xml", "-o", "/dev/full"], "cannot write /dev/full");
}

#[cfg(unix)]
#[test]
fn a_stopped_command_leaves_nothing() {
    use std::io::Write;
    use std::os::unix::process::ExitStatusExt;
    use std::process::{Command, Stdio};

    for (command, signal) in [("import", 2), ("import", 15), ("export", 15)] {
        let sandbox = Sandbox::with(&[]);
        let mut command = sandbox.command(&[command, "-", "-o", "out"]);
        let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
        let mut input = child.stdin.take().unwrap();
        // More than a pipe holds, so the command is under way when this returns.
        write!(input, "<r>{}", "<a/>".repeat(300_000)).unwrap();
        assert_eq!(sandbox.list(".").len(), 1);
        let kill = format!("kill -{signal} {}", child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        assert_eq!(child.wait().unwrap().signal(), Some(signal));
        assert!(sandbox.list(".").is_empty());
    }
}

#[cfg(unix)]
#[test]
fn a_killed_import_leaves_the_old_store_and_the_next_one_tidies_up() {
    use std::io::Write;

    let sandbox = Sandbox::with(&[("old.xml", "<old/>")]);
    sandbox.output(&["import", "old.xml", "-o", "s.pdom"]);
    let mut command = sandbox.command(&["import", "-", "-o", "s.pdom", "--force"]);
    let mut child = command.stdin(std::process::Stdio::piped()).spawn().unwrap();
    write!(child.stdin.as_ref().unwrap(), "<r>{}", "<a/>".repeat(300_000)).unwrap();
    child.kill().and_then(|()| child.wait()).unwrap();
    assert_eq!(sandbox.list(".").len(), 3);
    assert_eq!(sandbox.output(&["query", "name(/*)"]), "old\n");
    sandbox.output(&["verify"]);
    sandbox.output(&["import", "old.xml", "-o", "s.pdom", "--force"]);
    assert_eq!(sandbox.list("."), ["old.xml", "s.pdom"]);
}

#[cfg(unix)]
#[test]
fn a_full_disk_leaves_the_old_store() {
    let mut random = fastrand::Rng::with_seed(1);
    let noise: String = (0..3_000_000).map(|_| random.alphanumeric()).collect();
    let sandbox = Sandbox::with(&[("old.xml", "<old/>"), ("big.xml", &format!("<r>{noise}</r>"))]);
    sandbox.output(&["import", "old.xml", "-o", "s.pdom"]);
    let mut limited = std::process::Command::new("sh");
    let script = "trap '' XFSZ; ulimit -f 500; exec \"$0\" import big.xml -o s.pdom --force";
    limited.args(["-c", script, env!("CARGO_BIN_EXE_pdom")]).current_dir(sandbox.path("."));
    crate::support::finish(&mut limited).assert_refused("cannot write s.pdom");
    assert_eq!(sandbox.output(&["query", "name(/*)"]), "old\n");
    assert_eq!(sandbox.list("."), ["big.xml", "old.xml", "s.pdom"]);
}

#[test]
fn verify_says_what_is_damaged() {
    let sandbox = Sandbox::with(&[("r.xml", "<r/>")]);
    sandbox.output(&["import", "r.xml"]);
    let mut bytes = std::fs::read(sandbox.path("r.pdom")).unwrap();
    *bytes.last_mut().unwrap() ^= 1;
    sandbox.write("r.pdom", bytes);
    sandbox.refuses(&["verify"], "fails its checksum");
}
