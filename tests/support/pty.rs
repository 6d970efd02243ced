//! Runs a command in a pseudo-terminal and keeps its screen. Tests, pictures and benchmarks share
//! it.
#![allow(dead_code, reason = "each of them uses a part")]

use std::io::{Read, Write};
use std::path::Path;
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};

const PATIENCE: Duration = Duration::from_secs(60);

pub struct Session {
    master: Box<dyn MasterPty + Send>,
    child: Box<dyn Child + Send + Sync>,
    keyboard: Box<dyn Write + Send>,
    output: Receiver<(Instant, Vec<u8>)>,
    parser: vt100::Parser,
}

fn size((cols, rows): (u16, u16)) -> PtySize {
    PtySize { rows, cols, ..PtySize::default() }
}

fn positive(count: u16) -> std::num::NonZeroU16 {
    count.try_into().unwrap()
}

impl Session {
    /// Runs a line of `sh`, then prints its exit code and whether it left the terminal's modes as
    /// it found them.
    pub fn start(line: &str, folder: &Path, columns_and_rows: (u16, u16)) -> Session {
        let pair = native_pty_system().openpty(size(columns_and_rows)).unwrap();
        let mut command = CommandBuilder::new("/bin/sh");
        let script = format!(
            "modes=$(stty -g); {line}; code=$?; [ $modes = $(stty -g) ] && echo \"exit $code, terminal sane\"; read line"
        );
        command.args(["-c", &script]);
        command.cwd(folder);
        command.env_clear();
        command.env("PATH", "/usr/bin:/bin");
        command.env("TERM", "xterm-256color");
        let child = pair.slave.spawn_command(command).unwrap();
        let (mut reader, (sender, output)) =
            (pair.master.try_clone_reader().unwrap(), mpsc::channel());
        std::thread::spawn(move || {
            let mut bytes = [0; 1 << 16];
            while reader.read(&mut bytes).is_ok_and(|count| {
                count > 0 && sender.send((Instant::now(), bytes[..count].to_vec())).is_ok()
            }) {}
        });
        let parser =
            vt100::Parser::new(positive(columns_and_rows.1), positive(columns_and_rows.0), 0);
        Session {
            keyboard: pair.master.take_writer().unwrap(),
            master: pair.master,
            child,
            output,
            parser,
        }
    }

    pub fn send(&mut self, keys: &str) {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
    }

    pub fn resize(&mut self, columns_and_rows: (u16, u16)) {
        self.parser
            .screen_mut()
            .set_size(positive(columns_and_rows.1), positive(columns_and_rows.0));
        self.master.resize(size(columns_and_rows)).unwrap();
    }

    pub fn screen(&self) -> &vt100::Screen {
        self.parser.screen()
    }

    /// Waits until the screen shows `text`, and returns when it came.
    #[track_caller]
    pub fn wait_for(&mut self, text: &str) -> Instant {
        let mut came = Instant::now();
        while !self.screen().contents().contains(text) {
            let (at, bytes) = self
                .output
                .recv_timeout(PATIENCE)
                .unwrap_or_else(|_| panic!("no {text:?} in:\n{}", self.screen().contents()));
            self.parser.process(&bytes);
            came = at;
        }
        came
    }

    /// Waits for the end of the next frame, which is where the cursor is hidden, and returns when
    /// it came.
    pub fn wait_for_frame(&mut self) -> Instant {
        loop {
            let (at, bytes) = self.output.recv_timeout(PATIENCE).expect("a frame");
            self.parser.process(&bytes);
            if bytes.ends_with(b"\x1b[?25l") {
                return at;
            }
        }
    }

    /// Takes in output until there has been none for a while.
    pub fn settle(&mut self, quiet: Duration) {
        while let Ok((_, bytes)) = self.output.recv_timeout(quiet) {
            self.parser.process(&bytes);
        }
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        let _ = self.child.kill();
    }
}
