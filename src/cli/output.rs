//! Where a result goes, and in what format.

use std::io::IsTerminal;
use std::path::PathBuf;

use super::context::Context;
use crate::commands::{Dataset, Format, NewHistory, output_form};
use crate::sink::{Form, RowStream, atomic};
use crate::words::Result;

#[derive(Clone, Debug, Default, clap::Args)]
pub struct Output {
    /// Write to a file, whole or not at all
    ///
    /// 写入文件（要么完整写入，要么不写）
    #[arg(short = 'o', long = "output", value_name = "FILE")]
    pub file: Option<PathBuf>,
    /// By default from the file's extension, else a table on a terminal and CSV in a pipe
    ///
    /// 默认按文件扩展名；否则终端中用表格，管道中用 CSV
    #[arg(long, ignore_case = true)]
    pub format: Option<Format>,
}

impl Output {
    fn file(&self) -> Option<&PathBuf> {
        self.file
            .as_ref()
            .filter(|file| file.as_os_str() != "-" && file.as_os_str() != "/dev/stdout")
    }

    pub fn form(&self) -> Result<Form> {
        let by_destination =
            || if std::io::stdout().is_terminal() { Format::Table } else { Format::Csv };
        self.file().map_or_else(
            || Ok(self.format.unwrap_or_else(by_destination).into()),
            |file| output_form(file, self.format, None),
        )
    }

    pub fn write(&self, stream: &RowStream, dataset: &Dataset, context: &Context) -> Result<()> {
        let form = match self.form()? {
            Form::Parquet(_) => Form::Parquet(dataset.parquet_sink()?),
            form => form,
        };
        self.send(dataset, context, |out| stream.write(&form, out))
    }

    /// Writes a whole history, as it was spelled where that can be.
    pub fn write_history(
        &self,
        history: NewHistory,
        dataset: &Dataset,
        context: &Context,
    ) -> Result<()> {
        match self.file() {
            Some(file) => history.save_as(file, self.format),
            None => self.write(&history.rows(), dataset, context),
        }
    }

    pub fn write_text(&self, text: &str, dataset: &Dataset, context: &Context) -> Result<()> {
        self.send(dataset, context, |out| out.write_all(text.as_bytes()).map_err(atomic::failure))
    }

    fn send(
        &self,
        dataset: &Dataset,
        context: &Context,
        write: impl FnOnce(&mut (dyn std::io::Write + Send)) -> Result<()>,
    ) -> Result<()> {
        let Some(file) = self.file() else {
            let mut stdout = std::io::stdout();
            if !stdout.is_terminal() {
                return write(&mut stdout);
            }
            context.meter.stop();
            return write(&mut Harmless(stdout));
        };
        dataset.confirm_not_input(file)?;
        atomic::file(file, dataset.model_path(), |file| write(file))
    }
}

/// A terminal, on which even CSV must not be able to move the cursor or set the title.
struct Harmless(std::io::Stdout);

impl std::io::Write for Harmless {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        let lines = String::from_utf8_lossy(bytes)
            .split('\n')
            .map(|line| crate::words::visible::text(line).into_owned())
            .collect::<Vec<_>>();
        self.0.write_all(lines.join("\n").as_bytes()).map(|()| bytes.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        self.0.flush()
    }
}
