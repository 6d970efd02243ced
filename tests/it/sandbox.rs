//! A scratch folder in which the program runs with a cleared environment.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_lalian");

pub fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub struct Sandbox(tempfile::TempDir);

#[derive(Debug, PartialEq)]
pub struct Ran {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl Ran {
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.out).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }

    /// Each cause as `kind date`, with `?` after one that is not confirmed.
    pub fn causes(&self) -> Vec<String> {
        let describe = |cause: &serde_json::Value| {
            let doubt = if cause["confirmed"] == true { "" } else { "?" };
            format!(
                "{} {}{doubt}",
                cause["kind"].as_str().unwrap(),
                cause["date"].as_str().unwrap_or("-")
            )
        };
        self.json()["causes"].as_array().unwrap().iter().map(describe).collect()
    }

    pub fn kinds(&self) -> Vec<String> {
        self.json()["counts"].as_object().unwrap().keys().cloned().collect()
    }
}

impl Sandbox {
    pub fn new() -> Sandbox {
        Sandbox(tempfile::tempdir().unwrap())
    }

    pub fn with(files: &[(&str, &str)]) -> Sandbox {
        let sandbox = Sandbox::new();
        files.iter().for_each(|(name, text)| sandbox.write(name, text));
        sandbox
    }

    /// A sandbox that holds what one of the project's folders holds.
    pub fn copy_of(folder: &str) -> Sandbox {
        let sandbox = Sandbox::new();
        sandbox.copy(folder, "");
        sandbox
    }

    pub fn copy(&self, folder: &str, to: &str) {
        for entry in walkdir::WalkDir::new(project(folder))
            .into_iter()
            .map(Result::unwrap)
            .filter(|entry| entry.file_type().is_file())
        {
            let name = Path::new(to).join(entry.path().strip_prefix(project(folder)).unwrap());
            self.write(name.to_str().unwrap(), fs::read(entry.path()).unwrap());
        }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn remove(&self, name: &str) {
        fs::remove_file(self.path(name)).or_else(|_| fs::remove_dir_all(self.path(name))).unwrap();
    }

    pub fn list(&self, folder: &str) -> Vec<String> {
        let mut names: Vec<_> = self
            .path(folder)
            .read_dir()
            .unwrap()
            .map(|entry| entry.unwrap().file_name().into_string().unwrap())
            .collect();
        names.sort();
        names
    }

    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(PROGRAM);
        command
            .args(shlex::split(line).unwrap())
            .current_dir(self.0.path())
            .env_clear()
            .stdin(Stdio::null());
        command
    }

    /// Runs a line of `sh`, in which `lalian` is the program.
    pub fn shell(&self, line: &str) -> Ran {
        let path = format!("{}:/usr/bin:/bin", Path::new(PROGRAM).parent().unwrap().display());
        finish(
            Command::new("sh")
                .args(["-c", line])
                .current_dir(self.0.path())
                .env_clear()
                .env("PATH", path)
                .stdin(Stdio::null()),
        )
    }

    pub fn run(&self, line: &str) -> Ran {
        finish(&mut self.command(line))
    }

    /// The output of a command that must succeed.
    #[track_caller]
    pub fn ok(&self, line: &str) -> String {
        let ran = self.run(line);
        assert_eq!(ran.code, 0, "lalian {line}\n{}{}", ran.out, ran.err);
        ran.out
    }

    /// Asserts that a command cannot run, prints no result, and says all these things and a next
    /// step.
    #[track_caller]
    pub fn refuses(&self, line: &str, says: &[&str]) {
        let ran = self.run(line);
        let has_all = says.iter().chain(&["hint: "]).all(|part| ran.err.contains(part));
        assert!(
            ran.code == 2 && ran.out.is_empty() && has_all,
            "lalian {line} should say {says:?}: {ran:#?}"
        );
    }
}

fn finish(command: &mut Command) -> Ran {
    let output = command.output().unwrap();
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    let ran = Ran {
        code: output.status.code().unwrap_or(-1),
        out: text(&output.stdout),
        err: text(&output.stderr),
    };
    assert!(!ran.err.contains("a fault of its own"), "{ran:#?}");
    ran
}

/// The lines of a result in sorted order, where their order is free.
pub fn sorted(text: &str) -> Vec<&str> {
    let mut lines: Vec<&str> = text.lines().collect();
    lines.sort_unstable();
    lines
}

/// How many seeds a seeded test tries: `usual`, unless `LALIAN_TRIALS` asks for more.
pub fn trials(usual: u64) -> u64 {
    std::env::var("LALIAN_TRIALS").ok().and_then(|trials| trials.parse().ok()).unwrap_or(usual)
}

/// A failed test leaves its files to be looked at.
impl Drop for Sandbox {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.0.disable_cleanup(true);
            println!("the files are in {}", self.0.path().display());
        }
    }
}
