// @ts-check
// The words come first, since the other modules use them as they load.

import { loadLanguage } from "./ui/language.js";

await loadLanguage();
await import("./main.js");
