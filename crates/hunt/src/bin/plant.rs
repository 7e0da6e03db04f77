//! Plants each bug in a scratch copy of the crates, and demands that its checker catches it.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, str};

use anyhow::{Context, Result, bail, ensure};
use groupscope_hunt::{PLANTS, Plant, judge};

const SEEDS: u64 = 3000;

fn main() -> Result<()> {
    let names: Vec<_> = env::args_os().skip(1).collect();
    let known: Vec<_> = PLANTS.iter().map(|plant| plant.name).collect();
    if let Some(name) = names.iter().find(|name| !known.iter().any(|it| name == it)) {
        bail!("there is no bug {name:?}; name none, or some of {}", known.join(", "));
    }
    let scratch = Scratch::new()?;
    let mut failures = 0;
    for plant in PLANTS.iter().filter(|it| names.is_empty() || names.contains(&it.name.into())) {
        match scratch.catch(plant) {
            Ok(catch) => println!("caught {}: {catch}", plant.name),
            Err(error) => {
                println!("FAILED {}: {error:#}", plant.name);
                failures += 1;
            }
        }
    }
    ensure!(failures == 0, "{failures} of the planted bugs were not caught");
    Ok(())
}

/// `planted/` in the target directory. It holds the copy and the copy's own build products.
struct Scratch {
    tree: PathBuf,
    target: PathBuf,
    _lock: File,
}

impl Scratch {
    fn new() -> Result<Self> {
        let program = env::current_exe()?;
        let home = program.ancestors().nth(2).context("no target directory")?.join("planted");
        fs::create_dir_all(&home).with_context(|| format!("cannot create {}", home.display()))?;
        let lock = File::create(home.join("lock"))?;
        lock.lock()?;
        let scratch = Self { tree: home.join("tree"), target: home.join("target"), _lock: lock };
        if scratch.tree.exists() {
            fs::remove_dir_all(&scratch.tree)?;
        }
        scratch.copy_workspace(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../.."))?;
        Ok(scratch)
    }

    fn copy_workspace(&self, root: &Path) -> Result<()> {
        let (mut wanted, mut copied) = (vec!["hunt".to_owned()], BTreeSet::new());
        while let Some(name) = wanted.pop() {
            let folder = Path::new("crates").join(&name);
            if copied.insert(name) {
                copy(&root.join(&folder), &self.tree.join(&folder))?;
                let manifest = read(&root.join(folder).join("Cargo.toml"))?;
                let ours = manifest.lines().filter_map(|line| line.strip_prefix("groupscope-"));
                wanted.extend(ours.filter_map(|it| it.split(['.', ' ']).next()).map(str::to_owned));
            }
        }
        copy(&root.join("Cargo.lock"), &self.tree.join("Cargo.lock"))?;
        let manifest = read(&root.join("Cargo.toml"))?;
        let members = manifest.lines().find(|line| line.starts_with("members = "));
        let members = members.context("the workspace's Cargo.toml has no `members` line")?;
        let manifest = manifest.replace(members, r#"members = ["crates/*"]"#);
        Ok(fs::write(self.tree.join("Cargo.toml"), manifest)?)
    }

    fn catch(&self, plant: &Plant) -> Result<String> {
        let file = self.tree.join(plant.file);
        let source = read(&file)?;
        fs::write(&file, plant.apply(&source)?)?;
        let built = self.build();
        fs::write(&file, source)?;
        let seeds = format!("{:?}", plant.cast.first_seeds(SEEDS));
        let hunt = Command::new(built?).args([&seeds, "--find", plant.checker]).output()?;
        let (scenario, log) = (str::from_utf8(&hunt.stdout)?, str::from_utf8(&hunt.stderr)?);
        let catch = log.lines().find(|line| line.starts_with("seed "));
        let Some(catch) = catch.filter(|_| hunt.status.code() == Some(1)) else {
            bail!("`{}` did not fire in seeds {seeds} ({})\n{log}", plant.checker, hunt.status);
        };
        // This program has no bug planted in it.
        if let Some(violation) = judge(scenario).find(None) {
            bail!("the scenario fails without the bug too: {violation}\n{scenario}");
        }
        Ok(format!("{catch} ({} events when shrunk)", scenario.matches("[[events]]").count()))
    }

    fn build(&self) -> Result<PathBuf> {
        let build = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()))
            .args(["build", "--quiet", "--package", "groupscope-hunt", "--bin", "hunt"])
            .current_dir(&self.tree)
            .env("CARGO_TARGET_DIR", &self.target)
            .env("CARGO_BUILD_BUILD_DIR", &self.target)
            .env("CARGO_PROFILE_DEV_DEBUG", "false")
            .output()
            .context("cannot run cargo")?;
        let log = String::from_utf8_lossy(&build.stderr);
        ensure!(build.status.success(), "the copy does not compile:\n{log}");
        Ok(self.target.join("debug").join(format!("hunt{}", env::consts::EXE_SUFFIX)))
    }
}

/// The copies get new times, so that cargo never mistakes an old build for theirs.
fn copy(from: &Path, to: &Path) -> Result<()> {
    let context = || format!("cannot copy {}", from.display());
    if from.is_file() {
        return fs::read(from).and_then(|bytes| fs::write(to, bytes)).with_context(context);
    }
    fs::create_dir_all(to).with_context(context)?;
    for entry in fs::read_dir(from).with_context(context)? {
        let name = entry?.file_name();
        copy(&from.join(&name), &to.join(&name))?;
    }
    Ok(())
}

fn read(file: &Path) -> Result<String> {
    fs::read_to_string(file).with_context(|| format!("cannot read {}", file.display()))
}
