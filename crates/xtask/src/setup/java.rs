//! A JDK, and the jars that a `pom.xml` names.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

use anyhow::{Context, Result};

use super::cache::{self, Package};
use super::{apt_install, on_path};
use crate::process::{self, Run};
use crate::workspace::{Workspace, files_ending};

const CONDA_JDK: Package = Package::conda("openjdk", &["openjdk=21"]);
const CONDA_MAVEN: Package = Package::conda("maven", &["maven=3.9", "openjdk=21"]);

pub(crate) struct Java {
    pub(crate) program: PathBuf,
    javac: PathBuf,
    jars: PathBuf,
    /// The first also has the resources.
    sources: Vec<PathBuf>,
    /// The suite that the sources belong to.
    suite: &'static str,
}

impl Java {
    pub(crate) fn with_clients(workspace: &Workspace) -> Result<Self> {
        let sources = workspace.client_tests_dir().join("java");
        Self::set_up("clients", &sources.join("pom.xml"), vec![sources])
    }

    pub(crate) fn with_broker(workspace: &Workspace) -> Result<Self> {
        let dir = workspace.kafka_tests_dir();
        Self::set_up("kafka", &dir.join("pom.xml"), vec![dir.join("java")])
    }

    pub(crate) fn with_aeron(workspace: &Workspace) -> Result<Self> {
        let dir = workspace.root.join("crates/aeron/example");
        let sources = vec![dir.join("src"), workspace.root.join("tests/aeron/java")];
        Self::set_up("aeron", &dir.join("pom.xml"), sources)
    }

    fn set_up(suite: &'static str, pom: &Path, sources: Vec<PathBuf>) -> Result<Self> {
        let javac = on_path("javac", &[17])
            .map_or_else(|| CONDA_JDK.program("javac"), Ok)
            .or_else(|_| apt_install("default-jdk-headless", "javac"))
            .context("install a JDK, 17 or later")?;
        // The `java` on PATH may be of another release, so it comes second.
        let program = which::which_in("java", fs::canonicalize(&javac)?.parent(), ".")
            .or_else(|_| which::which("java"))
            .with_context(|| format!("no java beside {}", javac.display()))?;

        let jars = cache::dir_made_from("jars", &fs::read_to_string(pom)?, |dir| {
            maven()?
                .args(["--quiet", "--batch-mode", "dependency:copy-dependencies", "--file"])
                .arg(pom)
                .arg(format!("-DoutputDirectory={}", dir.display()))
                .stdout(io::stderr())
                .run()
        })?;
        Ok(Self { program, javac, jars: jars.join("*"), sources, suite })
    }

    /// Compiles the sources, with warnings as errors, and returns the class path that runs them.
    pub(crate) fn build(&self, workspace: &Workspace) -> Result<PathBuf> {
        let classes = workspace.scratch_dir(self.suite)?.join("classes");
        let files = self.sources.iter().map(|dir| files_ending(dir, ".java"));
        let class_path = PathBuf::from(env::join_paths([&classes, &self.sources[0], &self.jars])?);
        process::command(&self.javac)
            .args(["-Xlint:all", "-Werror", "-proc:none", "-encoding", "UTF-8", "-d"])
            .args([&classes, Path::new("-cp"), &self.jars])
            .args(files.collect::<Result<Vec<_>>>()?.concat())
            .run()?;
        Ok(class_path)
    }
}

fn maven() -> Result<Command> {
    let maven = on_path("mvn", &[3, 6, 3])
        .map_or_else(|| CONDA_MAVEN.program("mvn"), Ok)
        .or_else(|_| apt_install("maven", "mvn"))
        .context("install Maven 3.6.3 or later")?;
    // conda-forge's looks for the `java` beside it on PATH.
    process::command_in(&[maven.with_file_name("")], "mvn")
}
