// delta-rs judges the tables in the tests. Run as a script, this installs it ahead of them.
import { ensureCondaPackage, ensureCondaProgram } from "./servers/install.js";

const SPEC = "deltalake=1.5.0";
const OPTIONS = { python: "3.12", needsLibc: true };

/** Returns the command line of a Python that has delta-rs, which it installs if it is missing. */
export const deltaRsPython = () => ensureCondaProgram(SPEC, "python3.12", OPTIONS);

if (import.meta.main) ensureCondaPackage(SPEC, OPTIONS);
