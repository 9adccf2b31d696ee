var r=r=>(e,t,s)=>{r.I=e.csrf;let a=(t.tries??1)+1;return a>4?e:s({...t,tries:a})};export{r as default};
