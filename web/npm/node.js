// In Node the module is read from the disk as it is imported, so `init()` may be left out.
import { readFileSync } from "node:fs";

import { initFrom } from "./module.js";

initFrom(readFileSync(new URL("groupscope_bg.wasm", import.meta.url)));

export * from "./index.js";
