/**
 * A disk that can lose power. `kill -9` leaves the page cache alone and so proves nothing about durability;
 * a copy of a mounted image holds only what had reached the device. Needs root, e2fsprogs and mount.
 */
import { type ChildProcess, execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";

function run(command: string, ...args: string[]): void {
  execFileSync(command, args, { env: { ...process.env, PATH: `${process.env.PATH}:/usr/sbin:/sbin` } });
}

export async function killAndWait(child: ChildProcess): Promise<void> {
  if (child.exitCode !== null || child.signalCode !== null) return;
  child.kill("SIGKILL");
  await once(child, "exit");
}

/** An ext4 image mounted at `folder`. Call `remove` when done. */
export function createDisk({ megabytes = 64 } = {}) {
  const home = mkdtempSync(join(tmpdir(), "bridle-disk-"));
  const [image, copy, folder] = [join(home, "disk.img"), join(home, "cut.img"), join(home, "mounted")];
  const mount = () => run("mount", "-o", "loop", image, folder);
  mkdirSync(folder);
  run("truncate", "-s", `${megabytes}M`, image);
  // No blocks are kept back for root, and nothing initialises in the background while the image is copied.
  run("mkfs.ext4", "-q", "-m", "0", "-b", "4096", "-E", "lazy_itable_init=0,lazy_journal_init=0", image);
  mount();
  const capture = () => run("cp", "--sparse=always", image, copy);
  const comeBack = () => {
    run("umount", folder);
    renameSync(copy, image);
    mount();
  };
  return {
    folder,
    /** Kills the programs that use the disk, and brings it back at the same path as the cut left it. */
    async cutPower(...programs: ChildProcess[]): Promise<void> {
      await Promise.all(programs.map(killAndWait));
      capture();
      comeBack();
    },
    /**
     * The same for a program that is too dear to start a thousand times. It is frozen wherever it is, and
     * nothing that it writes afterwards counts. `whileFrozen` notes what it had done; `letGo` has it close its files.
     */
    async cutPowerUnder(program: ChildProcess, whileFrozen: () => void, letGo: () => Promise<unknown>) {
      program.kill("SIGSTOP");
      while (!/\) T /.test(readFileSync(`/proc/${program.pid}/stat`, "utf8"))) await setTimeout(1);
      capture();
      whileFrozen();
      program.kill("SIGCONT");
      await letGo();
      comeBack();
    },
    remove(): void {
      run("umount", "--lazy", folder);
      rmSync(home, { recursive: true, force: true });
    },
  };
}
