import { expect, test } from 'vitest';
import { isManifest } from './manifests';

test('manifests and lockfiles count at any depth, and nothing else does', () => {
  const manifests = [
    'package.json',
    'a/b/Cargo.lock',
    'requirements-dev.txt',
    'requirements/base.txt',
    'a/x.gemspec',
    '.mvn/maven.config',
    'gradle/deps.gradle',
    'gradle.properties',
  ];
  const others = ['src/index.ts', 'my-package.json', 'package.json/a', 'docs/requirements.md', 'Makefile'];
  expect([...manifests, ...others].filter(isManifest)).toEqual(manifests);
});
