// Built as CommonJS: libuv sizes its pool on first use, and loading an ES module is such a use.
import { widenThreadPool } from '../api/threads.ts';

widenThreadPool();

// Not `import()`: the scheme and the listeners must be in place before Electron is ready.
require('./desktop.js');
