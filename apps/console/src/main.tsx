import './without-eval';
import './styles/index.css';
import { StrictMode } from 'react';
import { createRoot } from 'react-dom/client';
import { followLink } from './api/sign-in';
import { App } from './app';

await followLink();
// A link pasted into an open console changes only the fragment.
addEventListener('hashchange', () => void followLink());

createRoot(document.getElementById('root') ?? document.body).render(
  <StrictMode>
    <App />
  </StrictMode>,
);
