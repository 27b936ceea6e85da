#!/usr/bin/env node
// Built as CommonJS: libuv sizes its pool on first use, and loading an ES module is such a use.
import module from 'node:module';
import { widenThreadPool } from '../api/threads.ts';

widenThreadPool();
(module as { enableCompileCache?: () => unknown }).enableCompileCache?.();

const bundle = './cli.js';
void import(bundle);
