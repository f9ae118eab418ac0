//! The commands in the guide print what it says they do.

use std::fs;

use crate::support::Sandbox;

const GUIDE: &str = include_str!("../../docs/guide.md");

/// Each command in a `console` block, with the output under it.
fn examples() -> Vec<(&'static str, String)> {
    let mut examples: Vec<(&str, String)> = Vec::new();
    let mut in_console = false;
    for line in GUIDE.lines() {
        if line.starts_with("```") {
            in_console = line == "```console";
        } else if in_console && let Some(command) = line.strip_prefix("$ ") {
            examples.push((command, String::new()));
        } else if in_console {
            let (_, output) = examples.last_mut().expect("a block starts with a command");
            output.push_str(line);
            output.push('\n');
        }
    }
    examples
}

fn sandbox_with_samples() -> Sandbox {
    let sandbox = Sandbox::with(&[]);
    for sample in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/data")).unwrap() {
        let sample = sample.unwrap();
        let name = format!("data/{}", sample.file_name().to_string_lossy());
        sandbox.write(&name, fs::read(sample.path()).unwrap());
    }
    sandbox
}

#[test]
fn every_command_prints_what_is_shown() {
    let (sandbox, examples) = (sandbox_with_samples(), examples());
    assert!(!examples.is_empty());
    for (command, shown) in examples {
        let words = shlex::split(command).unwrap();
        let words: Vec<&str> = words.iter().map(String::as_str).collect();
        let finished = match words.as_slice() {
            ["pdom", args @ .., "<", file] => sandbox.feed(args, sandbox.read(file)),
            ["pdom", args @ ..] => sandbox.run(args),
            _ => panic!("not a pdom command: {command}"),
        };
        assert_eq!(finished.status, 0, "{command}: {}", finished.stderr);
        assert_eq!(finished.stdout, shown, "{command}");
    }
}
